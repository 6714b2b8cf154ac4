package gocmd

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// The flags of go build, run and test, as far as it takes to find the packages
// among them. A flag that is in neither list belongs to a test binary, or to a
// newer Go; either way it is passed on.
var (
	valueFlags = strings.Fields(`C asmflags buildmode compiler covermode coverpkg coverprofile
		debug-actiongraph debug-runtime-trace debug-trace exec gccgoflags gcflags installsuffix
		ldflags mod modfile o overlay p pgo pkgdir tags toolexec vet
		bench benchtime blockprofile blockprofilerate count cpu cpuprofile fuzz fuzzminimizetime
		fuzztime list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir
		parallel run shuffle skip timeout trace`)
	boolFlags = strings.Fields(`a asan buildvcs c cover json linkshared modcacherw msan n race
		trimpath v work x artifacts benchmem failfast fullpath short`)
)

// A commandLine is the arguments of a go subcommand, in their order.
type commandLine struct {
	args []argument
	// defaults holds the flags in GOFLAGS.
	defaults []argument
}

// An argument is a flag with its value, a package, or something passed on unread.
type argument struct {
	words       []string
	flag, value string
	isPackage   bool
}

// parseArgs reads arguments the way the go command does.
func parseArgs(v verb, words []string) commandLine {
	p := argParser{rest: words}
	switch v {
	case test:
		p.testArgs()
	case build:
		p.flags()
		p.packages(func(string) bool { return true })
	case run:
		p.flags()
		if !p.packages(isGoFile) && len(p.rest) > 0 {
			p.take(1, argument{isPackage: true})
		}
	}
	p.take(len(p.rest), argument{})
	return commandLine{args: p.args}
}

func isGoFile(word string) bool { return strings.HasSuffix(word, ".go") }

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' && word != "--" }

type argParser struct {
	args []argument
	rest []string
}

func (p *argParser) take(n int, a argument) {
	a.words, p.rest = p.rest[:n], p.rest[n:]
	p.args = append(p.args, a)
}

func (p *argParser) flags() {
	for len(p.rest) > 0 && isFlag(p.rest[0]) {
		p.flag()
	}
	if len(p.rest) > 0 && p.rest[0] == "--" {
		p.take(1, argument{})
	}
}

// flag takes one flag, and reports whether the go command knows it.
func (p *argParser) flag() (known bool) {
	name, value, hasValue := splitFlag(p.rest[0])
	switch {
	case hasValue:
		p.take(1, argument{flag: name, value: value})
	case slices.Contains(valueFlags, name) && len(p.rest) > 1:
		p.take(2, argument{flag: name, value: p.rest[1]})
	case slices.Contains(valueFlags, name):
		p.take(1, argument{}) // The go command will say that its value is missing.
	default:
		p.take(1, argument{flag: name, value: "true"})
	}
	return slices.Contains(valueFlags, name) || slices.Contains(boolFlags, name)
}

func splitFlag(word string) (name, value string, hasValue bool) {
	name, value, hasValue = strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	return strings.TrimPrefix(name, "test."), value, hasValue
}

func (p *argParser) packages(is func(string) bool) (found bool) {
	for len(p.rest) > 0 && is(p.rest[0]) {
		p.take(1, argument{isPackage: true})
		found = true
	}
	return found
}

// testArgs follows go test, where flags stand on both sides of the packages.
// A flag that it does not know ends the packages, and may have a value.
func (p *argParser) testArgs() {
	listed, mayBeValue := false, false
	for len(p.rest) > 0 && !slices.Contains([]string{"--", "-args", "--args"}, p.rest[0]) {
		switch word := p.rest[0]; {
		case isFlag(word):
			known := p.flag()
			listed, mayBeValue = listed || !known, !known && !strings.Contains(word, "=")
		case !listed:
			listed = p.packages(func(word string) bool { return !isFlag(word) && word != "--" })
		case mayBeValue:
			p.take(1, argument{})
			mayBeValue = false
		default:
			return
		}
	}
}

// setDefaults records the value of GOFLAGS.
func (c *commandLine) setDefaults(goflags string) error {
	words, err := splitQuoted(goflags)
	for _, word := range words {
		if isFlag(word) {
			c.defaults = append(c.defaults, parseArgs(build, []string{word}).args...)
		}
	}
	return err
}

// value returns the value that the go command will give a flag, or "".
func (c *commandLine) value(flag string) string {
	for _, a := range slices.Backward(slices.Concat(c.defaults, c.args)) {
		if a.flag == flag {
			return a.value
		}
	}
	return ""
}

func (c *commandLine) isOn(flag string) bool {
	on, _ := strconv.ParseBool(c.value(flag))
	return on
}

// set gives a flag a value in place of any that it had.
func (c *commandLine) set(flag, value string) {
	c.remove(flag)
	c.args = slices.Insert(c.args, 0, argument{words: []string{"-" + flag + "=" + value}, flag: flag, value: value})
}

func (c *commandLine) remove(flag string) {
	c.args = slices.DeleteFunc(c.args, func(a argument) bool { return a.flag == flag })
}

// addPackage adds to the end of a list of packages that is not empty.
func (c *commandLine) addPackage(word string) {
	first := slices.IndexFunc(c.args, isPackage)
	c.args = slices.Insert(c.args, first+len(c.words(isPackage)), argument{words: []string{word}, isPackage: true})
}

func isPackage(a argument) bool { return a.isPackage }

// words returns the chosen arguments as they were written.
func (c *commandLine) words(chosen func(argument) bool) []string {
	var words []string
	for _, a := range c.args {
		if chosen(a) {
			words = append(words, a.words...)
		}
	}
	return words
}

// splitQuoted splits GOFLAGS or a tool's command line as the go command does:
// at spaces, but for words wholly inside quotes of either kind, with no escapes.
func splitQuoted(s string) ([]string, error) {
	var words []string
	for s = strings.TrimSpace(s); s != ""; s = strings.TrimSpace(s) {
		if s[0] != '"' && s[0] != '\'' {
			end := strings.IndexAny(s+" ", " \t\r\n")
			words, s = append(words, s[:end]), s[end:]
			continue
		}
		word, rest, closed := strings.Cut(s[1:], s[:1])
		if !closed {
			return nil, errors.New("unterminated quote in " + s)
		}
		words, s = append(words, word), rest
	}
	return words, nil
}

// quote makes s one word for splitQuoted.
func quote(s string) string {
	if strings.Contains(s, "'") {
		return `"` + s + `"`
	}
	return "'" + s + "'"
}
