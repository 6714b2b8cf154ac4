package spell

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Table carries the results of [Locks] into a binary that will run far from
// its source. It is a string so that it costs nothing until it is read: each
// file is a line with its quoted name, then one "\tLINE name" line per lock.
// Tables concatenate.
type Table string

// NewTable returns the table of one file, under the name that stacks give it.
func NewTable(file string, src []byte) Table {
	names := Locks(src)
	if len(names) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(heading(file))
	for _, line := range slices.Sorted(maps.Keys(names)) {
		fmt.Fprintf(&b, "\t%d %s\n", line, names[line])
	}
	return Table(b.String())
}

// Locks returns what [Locks] gave for a file, or nil if the table lacks it.
func (t Table) Locks(file string) map[int]string {
	_, entries, ok := strings.Cut("\n"+string(t), "\n"+heading(file))
	if !ok {
		return nil
	}
	names := map[int]string{}
	for entry := range strings.Lines(entries) {
		if entry[0] != '\t' {
			break
		}
		number, name, _ := strings.Cut(strings.TrimSpace(entry), " ")
		line, _ := strconv.Atoi(number)
		names[line] = name
	}
	return names
}

func heading(file string) string { return strconv.Quote(Unversioned(file)) + "\n" }

// Unversioned returns a file's path without the version of its module:
// "m/x/x.go" for "m@v1.2.3/x/x.go".
func Unversioned(file string) string {
	if at := strings.LastIndex(file, "@v"); at >= 0 {
		if slash := strings.IndexByte(file[at:], '/'); slash >= 0 {
			return file[:at] + file[at+slash:]
		}
	}
	return file
}
