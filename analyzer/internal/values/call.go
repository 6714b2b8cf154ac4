package values

import (
	"go/types"

	"golang.org/x/tools/go/ssa"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// result evaluates v, the result index of call.
func (f *Func) result(v ssa.Value, call *ssa.Call, index int) summary.Value {
	if isBuiltin(&call.Call, "append") {
		return f.collection(v)
	}
	if _, tuple := v.Type().(*types.Tuple); tuple || !refers(v.Type()) {
		return f.opaque(v)
	}
	flow, args := f.calledFlow(&call.Call)
	if flow == nil || index >= len(flow.Returns) {
		return f.opaque(v)
	}
	value := f.pkg.Program.Substitution(args).Value(flow.Returns[index])
	if kind := value.Path.Kind(); kind == ident.Unknown || kind == ident.Const {
		if slot, _ := value.Path.Slot(); !slot.IsZero() && value.Shape == nil && callable(v.Type()) {
			return value
		}
		value.Path = f.Local(v)
	}
	value.Path = value.Path.Rekeyed(f.Local(v))
	return value
}

// calledFlow returns the flow of the one function that call reaches, if any.
func (f *Func) calledFlow(call *ssa.CallCommon) (*summary.Flow, []summary.Value) {
	if callee := call.StaticCallee(); callee != nil && f.pkg.flow(IDOf(callee)) == nil {
		return nil, nil
	}
	target, details := f.Call(call)
	if callees := f.pkg.Program.Resolve(target, details, nil); len(callees) == 1 {
		return f.pkg.flow(callees[0].ID), callees[0].Args
	}
	return nil, nil
}

// Call returns the target and the details of a call.
func (f *Func) Call(call *ssa.CallCommon) (summary.Value, *summary.Call) {
	details := &summary.Call{Args: make([]summary.Value, len(call.Args))}
	callee := call.StaticCallee()
	generic := callee != nil && len(callee.TypeArgs()) > 0
	for i, arg := range call.Args {
		switch {
		case call.Signature().Variadic() && i == len(call.Args)-2 && !refers(arg.Type()):
			details.Args[i].Path = f.Subject(withoutPlainText(arg))
		case !refers(arg.Type()):
			details.Args[i].Path = f.Subject(arg)
		case generic:
			details.Args[i] = f.typed(arg)
		default:
			details.Args[i] = f.Value(arg)
		}
	}
	if call.IsInvoke() {
		details.Method = call.Method.Name()
	}
	return f.Value(call.Value), details
}

func isBuiltin(call *ssa.CallCommon, name string) bool {
	b, ok := call.Value.(*ssa.Builtin)
	return ok && b.Name() == name
}
