package summary

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

// A Callee is a function that a call can reach, with its arguments.
type Callee struct {
	ID      FuncID
	Summary *Summary // nil if it does nothing to locks
	Args    []Value
}

// maxEmbedding bounds the search through embedded and encoded fields.
const maxEmbedding = 4

// Method finds the method of v's concrete type. If it is promoted from an
// embedded interface, the receiver is that field and the ID is zero.
func (w *World) Method(v Value, name string) (id FuncID, receiver Value, found bool) {
	if v.Shape == nil || v.Shape.Type.Name == "" {
		return FuncID{}, v, false
	}
	level := []Value{v}
	for range maxEmbedding {
		var next []Value
		for _, v := range level {
			if w.declares(v.Shape, name) {
				return FuncID{v.Shape.Type, name}, v, true
			}
			next = append(next, w.fields(v, func(f ident.Field) bool { return f.Embedded })...)
		}
		if level = slices.DeleteFunc(slices.Clone(next), isInterface); len(level) == 0 && len(next) > 0 {
			return FuncID{}, next[0], true
		}
	}
	return FuncID{}, v, false
}

func isInterface(v Value) bool { return v.Shape == nil || v.Shape.Type.Name == "" }

func (w *World) declares(s *Shape, name string) bool {
	if t := w.Type(s.Type); t != nil {
		return slices.ContainsFunc(t.Methods, func(m Method) bool { return m.Name == name && (s.Pointer || !m.Pointer) })
	}
	summary, _ := w.library.Summary(FuncID{s.Type, name}, nil)
	return summary != nil
}

// fields returns the chosen fields of v, each with its concrete type.
func (w *World) fields(v Value, choose func(ident.Field) bool) (values []Value) {
	t := w.Type(v.Shape.Type)
	if t == nil {
		return nil
	}
	for _, f := range t.Fields {
		if !choose(f) {
			continue
		}
		field := w.Select(v, ident.FieldStep(ident.Down, f))
		if f.Target.Name != "" {
			field = field.Typed(f.Target, f.Indirect || v.Shape.Pointer)
		}
		values = append(values, field)
	}
	return values
}

// Resolve returns the functions that a call of target can reach. It passes
// each part that it cannot resolve to open, which may be nil.
func (w *World) Resolve(target Value, call *Call, open func(Value, *Call)) []Callee {
	r := resolver{world: w, open: open}
	r.resolve(target, call, 0)
	return r.callees
}

type resolver struct {
	world   *World
	open    func(Value, *Call)
	callees []Callee
}

func (r *resolver) resolve(target Value, call *Call, depth int) {
	if depth > maxEmbedding || target.Path.Kind() == ident.Const && target.Shape == nil {
		return
	}
	for _, v := range target.Choices() {
		switch s := v.Shape; {
		case call.Dispatch != Direct:
			r.render(v, call, depth)
		case call.Method != "":
			r.method(v, call, depth)
		case s != nil && s.Func.Name != "":
			r.add(s.Func, slices.Concat(s.Bound, call.Args))
		case s != nil && s.Method != "":
			r.resolve(s.Bound[0], &Call{Method: s.Method, Args: call.Args}, depth+1)
		default:
			r.unresolved(v, call)
		}
	}
}

func (r *resolver) add(id FuncID, args []Value) {
	s, args := r.world.summary(id, args)
	r.callees = append(r.callees, Callee{id, s, args})
}

func (r *resolver) unresolved(v Value, call *Call) {
	if r.open != nil {
		r.open(v, call)
	}
}

func (r *resolver) method(v Value, call *Call, depth int) {
	id, receiver, found := r.world.Method(v, call.Method)
	switch {
	case found && id.Name != "":
		r.add(id, slices.Concat([]Value{receiver}, call.Args))
	case found:
		r.resolve(receiver, call, depth+1)
	case !isInterface(v):
	case len(call.Args) == 0 && r.world.library.Locker(call.Method) != nil:
		r.callees = append(r.callees, Callee{FuncID{Name: call.Method}, r.world.library.Locker(call.Method), []Value{v}})
	default:
		r.unresolved(v, call)
	}
}

// renderers lists, for each way of rendering a value, the methods that are
// tried in turn.
var renderers = map[Dispatch][]string{
	Print:   {"Format", "Error", "String"},
	Marshal: {"MarshalJSON", "MarshalText"},
	Log:     {"LogValue", "MarshalText", "Error", "String", "MarshalJSON"},
}

// logAttr stands for the value that it was made from.
var logAttr = ident.TypeID{Pkg: "log/slog", Name: "Attr"}

// render finds the methods through which fmt, slog or json render v.
func (r *resolver) render(v Value, call *Call, depth int) {
	if call.Dispatch == Printf {
		r.printf(v, call, depth)
		return
	}
	for _, name := range renderers[call.Dispatch] {
		if id, receiver, found := r.world.Method(v, name); found && id.Name != "" && id.Type != logAttr {
			r.add(id, []Value{receiver})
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
	case call.Dispatch == Marshal || depth <= 1 && call.Dispatch == Print:
		// Both reach exported fields; fmt follows a pointer at the top only.
		for _, field := range r.world.fields(v, func(f ident.Field) bool { return f.Rendered }) {
			if !isInterface(field) {
				r.resolve(field, call, depth+1)
			}
		}
	}
}

// printf renders the operands whose verbs call methods.
func (r *resolver) printf(operands Value, call *Call, depth int) {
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
			r.resolve(operands.Shape.Items[i], &Call{Dispatch: Print}, depth+1)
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
