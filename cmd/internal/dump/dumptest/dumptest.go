// Package dumptest rewrites a clean goroutine dump into the forms in which people have it.
package dumptest

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Forms holds, by name, rewritings that change nothing of a dump's meaning.
var Forms = map[string]func(dump string) string{
	"clean":             func(s string) string { return s },
	"CRLF":              replace("\n", "\r\n"),
	"CR":                replace("\n", "\r"),
	"byte-order mark":   func(s string) string { return "\ufeff" + s },
	"UTF-16":            toUTF16,
	"no final newline":  func(s string) string { return strings.TrimRight(s, "\n") },
	"trailing spaces":   replace("\n", "  \n"),
	"no blank lines":    replace("\n\n", "\n"),
	"double spaced":     replace("\n", "\n\n"),
	"tabs as spaces":    replace("\t", "        "),
	"tabs as hard ones": replace("\t", "\u00a0\u00a0"),
	"tabs removed":      replace("\n\t", "\n"),
	"indented":          prefix("    "),
	"indented by a tab": prefix("\t"),
	"quoted in a mail":  prefix("> "),
	"in a code fence":   func(s string) string { return "It hangs (again):\n```go\n" + s + "```\nAny idea?\n" },
	"journald":          chain(replace("\t", "        "), stamp("Mar  4 10:%02d:07 web-1 shop[812]: ")),
	"rsyslog":           chain(replace("\t", "#011"), stamp("2026-03-04T10:%02d:07+01:00 web-1 shop[812]: ")),
	"kubectl":           stamp("[pod/shop-7d9f/app] 2026-03-04T10:%02d:07.123456789Z "),
	"container runtime": stamp("2026-03-04T10:%02d:07.123456789Z stderr F "),
	"Compose":           prefix("\x1b[36mshop-1  |\x1b[0m "),
	"GitHub Actions":    stamp("test (ubuntu, 1.26)\tRun go test\t2026-03-04T10:%02d:07.1234567Z "),
	"Jenkins":           stamp("[10:%02d:07]"),
	"logged at once":    func(s string) string { return "2026/03/04 10:00:07 main.go:31: " + s },
	"among log lines":   amongLogLines,
	"go test -json":     testEvents,
	"Docker JSON":       inJSON("log", "\n"),
	"journald JSON":     inJSON("MESSAGE", ""),
	"fluentd":           inJSON("log", ""),
	"any JSON":          inJSON("msg", ""),
	"a JSON array":      jsonArray,
	"grep -n": eachLine(func(number int, line string) string {
		return fmt.Sprintf("shop.log%c%d%[1]c%[3]s", "--:"[number%3], number+1, line)
	}),
	"a suffix": eachLine(func(number int, line string) string {
		return fmt.Sprintf("%s seq=%d\n", strings.TrimSuffix(line, "\n"), number)
	}),
	"escaped Markdown":  strings.NewReplacer("[", `\[`, "]", `\]`, "*", `\*`, "_", `\_`).Replace,
	"rendered Markdown": strings.NewReplacer("*", "", "\n\t", "\n").Replace,
	"newest first":      chain(stamp("Mar  4 10:%02d:07 web-1 shop[812]: "), reverse),
	"gzip":              compress,
	"JSON within JSON":  chain(func(s string) string { return jsonLine(map[string]string{"stack": s}) }, inJSON("log", "\n")),
	"one JSON field":    func(s string) string { return jsonLine(map[string]string{"message": "hang", "stacks": s}) },
	"one logfmt field":  func(s string) string { return "level=error stacks=" + strconv.Quote(s) + " pid=812\n" },
}

func replace(old, replacement string) func(string) string {
	return func(s string) string { return strings.ReplaceAll(s, old, replacement) }
}

func chain(first, second func(string) string) func(string) string {
	return func(s string) string { return second(first(s)) }
}

func eachLine(rewrite func(number int, line string) string) func(string) string {
	return func(s string) string {
		var b strings.Builder
		for number, line := range slices.Collect(strings.Lines(s)) {
			b.WriteString(rewrite(number, line))
		}
		return b.String()
	}
}

func prefix(text string) func(string) string {
	return eachLine(func(_ int, line string) string { return text + line })
}

// stamp is prefix with a number that changes from line to line.
func stamp(format string) func(string) string {
	return eachLine(func(number int, line string) string { return fmt.Sprintf(format, number%60) + line })
}

var amongLogLines = eachLine(func(number int, line string) string {
	noise := []string{
		"2026/03/04 10:00:07 GET /cart 200 at 10:00:07",
		`{"level":"info","message":"goroutine 5 is slow [retrying]"}`,
		"WARN retrying after cache.Get()",
		"INFO order 12 was created by alice",
		"ERROR dial tcp db.internal:5432",
		"DEBUG see handler.go:12",
		"WARN recovered from panic: nil map",
	}
	return line + noise[number%len(noise)] + "\n"
})

// testEvents makes each line long, and splits it over two events as go test does.
var testEvents = eachLine(func(_ int, line string) string {
	event := func(pkg, output string) string {
		return jsonLine(map[string]string{"Action": "output", "Package": pkg, "Output": output})
	}
	half := strings.IndexByte(line, '.') + 1
	other := event("other", "=== RUN   TestOther\n")
	return other + event("shop", strings.Repeat(" ", 1024-half)+line[:half]) + other + event("shop", line[half:])
})

func jsonArray(s string) string {
	entries := eachLine(func(_ int, line string) string {
		return fmt.Sprintf("  {\n    \"textPayload\": %q,\n    \"timestamp\": \"2026-03-04T10:00:07Z\"\n  },\n", strings.TrimSuffix(line, "\n"))
	})
	return "[\n" + strings.TrimSuffix(entries(s), ",\n") + "\n]\n"
}

func reverse(s string) string {
	lines := slices.Collect(strings.Lines(s))
	slices.Reverse(lines)
	return strings.Join(lines, "")
}

func compress(s string) string {
	var b strings.Builder
	w := gzip.NewWriter(&b)
	if _, err := w.Write([]byte(s)); err != nil || w.Close() != nil {
		panic("cannot compress in memory")
	}
	return b.String()
}

func inJSON(field, end string) func(string) string {
	return eachLine(func(_ int, line string) string {
		return jsonLine(map[string]string{field: strings.TrimSuffix(line, "\n") + end})
	})
}

func jsonLine(fields map[string]string) string {
	text, err := json.Marshal(fields)
	if err != nil {
		panic(err)
	}
	return string(text) + "\n"
}

func toUTF16(s string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + s)) {
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}
