package program

import (
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// renderers lists, for each way of rendering a value, the methods that are
// tried in turn.
var renderers = map[summary.Dispatch][]string{
	summary.Print:   {"Format", "Error", "String"},
	summary.Marshal: {"MarshalJSON", "MarshalText"},
	summary.Log:     {"LogValue", "MarshalText", "Error", "String", "MarshalJSON"},
}

// logAttr stands for the value that it was made from.
var logAttr = ident.TypeID{Pkg: "log/slog", Name: "Attr"}

// render finds the methods through which fmt, slog or json render v.
func (r *resolver) render(v summary.Value, call *summary.Call, depth int) {
	if call.Dispatch == summary.Printf {
		r.printf(v, call, depth)
		return
	}
	for _, name := range renderers[call.Dispatch] {
		if id, receiver, found := r.program.Method(v, name); found && id.Name != "" && id.Type != logAttr {
			r.add(v, id, []summary.Value{receiver})
			return
		}
	}
	switch {
	case v.Shape != nil && v.Shape.Collection:
		for _, item := range v.Shape.Items {
			r.resolve(item, call, depth+1)
		}
	case isInterface(v):
		r.unresolved(v, call)
	case call.Dispatch == summary.Marshal || depth <= 1 && call.Dispatch == summary.Print:
		// Both reach exported fields; fmt follows a pointer at the top only.
		for _, field := range r.program.fields(v, func(f ident.Field) bool { return f.Rendered }) {
			if !isInterface(field) {
				r.resolve(field, call, depth+1)
			}
		}
	}
}

// printf renders the operands whose verbs call methods.
func (r *resolver) printf(operands summary.Value, call *summary.Call, depth int) {
	format := call.Args[0].Path
	if operands.Shape == nil || !operands.Shape.Listed || format.Kind() != ident.Const {
		if operands.Path.Kind() == ident.Param || format.Kind() == ident.Param {
			r.unresolved(operands, call)
		}
		return
	}
	text, _ := strconv.Unquote(format.Root().Name)
	for i, calls := range verbs(text) {
		if calls && i < len(operands.Shape.Items) {
			r.resolve(operands.Shape.Items[i], &summary.Call{Dispatch: summary.Print}, depth+1)
		}
	}
}

// verbs reports for each operand of a format whether its verb calls Error or
// String. It stops at an explicit operand index.
func verbs(format string) (calls []bool) {
	for {
		_, rest, found := strings.Cut(format, "%")
		format = strings.TrimLeft(rest, "+-# 0123456789.*")
		if !found || format == "" || format[0] == '[' {
			return calls
		}
		flags := rest[:len(rest)-len(format)]
		calls = append(calls, make([]bool, strings.Count(flags, "*"))...)
		if verb := format[:1]; verb != "%" {
			goSyntax := verb == "v" && strings.Contains(flags, "#")
			calls = append(calls, strings.Contains("vsqxXw", verb) && !goSyntax)
		}
		format = format[1:]
	}
}
