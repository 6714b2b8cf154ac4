package program

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/assume"
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// A hook is a method that a library looks for in the values that it is given.
type hook struct {
	name            string
	params, results int
}

var (
	format, errorText, stringer = hook{"Format", 2, 0}, hook{"Error", 0, 1}, hook{"String", 0, 1}
	toJSON, toText, logValue    = hook{"MarshalJSON", 0, 2}, hook{"MarshalText", 0, 2}, hook{"LogValue", 0, 1}
)

// hooks lists, for each way of rendering a value, the methods that are tried in turn.
var hooks = map[summary.Dispatch][]hook{
	summary.Print:       {format, errorText, stringer},
	summary.PrintGo:     {format, {"GoString", 0, 1}},
	summary.PrintNumber: {format},
	summary.Marshal:     {toJSON, toText},
	summary.Unmarshal:   {{"UnmarshalJSON", 1, 1}, {"UnmarshalText", 1, 1}},
	summary.MarshalXML:  {{"MarshalXML", 2, 1}, toText},
	summary.MarshalGob:  {{"GobEncode", 0, 2}, {"MarshalBinary", 0, 2}},
	summary.LogText:     {logValue, toText, format, errorText, stringer},
	summary.LogJSON:     {logValue, toJSON, errorText, toText},
}

const slog = "log/slog"

// render finds the methods through which fmt, slog or an encoder render v.
func (r *resolver) render(v summary.Value, call *summary.Call, depth int) {
	switch {
	case call.Dispatch == summary.Printf:
		r.printf(v, call, depth)
	case call.Dispatch == summary.Log:
		r.log(v, call, depth)
	case r.hooked(v, call.Dispatch):
	case v.Shape != nil && v.Shape.Collection:
		for _, item := range v.Elements() {
			r.resolve(item, call, depth+1)
		}
	case isInterface(v):
		r.unresolved(v, call)
	default:
		r.renderFields(v, call, depth)
	}
}

// hooked adds the method by which v renders itself, and reports whether it has one.
func (r *resolver) hooked(v summary.Value, how summary.Dispatch) bool {
	for _, h := range hooks[how] {
		// An Attr stands for the value that it was made from.
		if id, receiver, _ := r.program.Method(v, h.name); id.Name != "" && id.Type != (ident.TypeID{Pkg: slog, Name: "Attr"}) && r.program.fits(id, h) {
			r.add(v, id, []summary.Value{receiver})
			return true
		}
	}
	return false
}

func (p *Program) fits(id summary.FuncID, h hook) bool {
	t := p.Type(id.Type)
	return t != nil && slices.ContainsFunc(t.Methods, func(m record.Method) bool { return hook{m.Name, m.Params, m.Results} == h })
}

// renderFields goes on to the exported fields. An encoder takes their addresses if
// it can, and follows pointers. Package fmt does neither, below the top.
func (r *resolver) renderFields(v summary.Value, call *summary.Call, depth int) {
	printed := slices.Contains(hooks[call.Dispatch], format)
	if slices.Contains(r.rendering, v.Shape.Type) || printed && v.Shape.Pointer && len(r.rendering) > 0 {
		return
	}
	r.rendering = append(r.rendering, v.Shape.Type)
	for _, field := range r.program.fields(v.Typed(v.Shape.Type, v.Shape.Pointer && !printed), func(f ident.Field) bool { return f.Rendered }) {
		if !isInterface(field) {
			r.resolve(field, call, depth+1)
		}
	}
	r.rendering = r.rendering[:len(r.rendering)-1]
}

// log renders v as the logger's handler does or, if that is not known, as both of
// the standard ones do.
func (r *resolver) log(v summary.Value, call *summary.Call, depth int) {
	ways := []summary.Dispatch{summary.LogText, summary.LogJSON}
	call.Args[0].Walk(func(part summary.Value) {
		if part.Shape != nil && part.Shape.Type == (ident.TypeID{Pkg: slog, Name: "TextHandler"}) {
			ways = []summary.Dispatch{summary.LogText}
		} else if part.Shape != nil && part.Shape.Type == (ident.TypeID{Pkg: slog, Name: "JSONHandler"}) {
			ways = []summary.Dispatch{summary.LogJSON}
		}
	})
	before := len(r.callees)
	for _, how := range ways {
		r.resolve(v, &summary.Call{Dispatch: how}, depth)
	}
	for i := before; i < len(r.callees) && len(ways) > 1; i++ {
		r.callees[i].Assumes |= r.program.Assume(assume.LogHandler)
	}
}

// printf renders each operand as its verb does.
func (r *resolver) printf(operands summary.Value, call *summary.Call, depth int) {
	format := call.Args[0].Path
	if operands.Shape == nil || !operands.Shape.Listed || format.Kind() != ident.Const {
		if operands.Path.Kind() == ident.Param || format.Kind() == ident.Param {
			r.unresolved(operands, call)
		}
		return
	}
	text, _ := strconv.Unquote(format.Root().Name)
	for operand, how := range verbs(text) {
		if 0 <= operand && operand < len(operands.Shape.Items) {
			r.resolve(operands.Shape.Items[operand], &summary.Call{Dispatch: how}, depth+1)
		}
	}
}

var (
	verb    = regexp.MustCompile(`%((?:[-+# 0-9.*]|\[[0-9]+\])*)(.)`)
	operand = regexp.MustCompile(`\*|\[[0-9]+\]`)
)

// verbs iterates over the operands whose methods a format can call, each with the
// way in which it is printed.
func verbs(format string) iter.Seq2[int, summary.Dispatch] {
	return func(yield func(int, summary.Dispatch) bool) {
		next := 0
		for _, v := range verb.FindAllStringSubmatch(format, -1) {
			for _, use := range operand.FindAllString(v[1], -1) {
				if index, err := strconv.Atoi(strings.Trim(use, "[]")); err == nil {
					next = index - 1
				} else {
					next++ // a width or precision
				}
			}
			how := summary.PrintNumber
			if strings.Contains("vw", v[2]) && strings.Contains(v[1], "#") {
				how = summary.PrintGo
			} else if strings.Contains("vsqxXw", v[2]) {
				how = summary.Print
			}
			if !strings.Contains("%Tp", v[2]) && !yield(next, how) {
				return
			}
			if v[2] != "%" {
				next++
			}
		}
	}
}
