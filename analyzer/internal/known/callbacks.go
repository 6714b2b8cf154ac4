package known

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
	"github.com/lockgraph/lockgraph/analyzer/internal/summary"
)

// Fields through which a library calls back. What is in one is known where the
// object's maker is in sight.
var (
	poolNew = ident.FieldStep(ident.Down, ident.Field{Owner: ident.TypeID{Pkg: "sync", Name: "Pool"}, Name: "New", Indirect: true, Rendered: true})
	logOut  = ident.FieldStep(ident.Down, ident.Field{Owner: ident.TypeID{Pkg: "log", Name: "Logger"}, Name: "out", Indirect: true})
)

func callsField(field ident.Step, method string, args ...summary.Value) summary.Effect {
	return summary.Effect{Op: summary.Invoke, Target: summary.Value{Path: receiver.Then(field)}, Call: &summary.Call{Method: method, Args: args}}
}

func (t *tables) addCallbacks() {
	t.summaries[fn("time", "AfterFunc")] = does(spawns(1))
	t.summaries[fn("context", "AfterFunc")] = does(spawns(1))
	t.summaries[method("sync", "Map", "Range")] = does(calls(1, summary.Value{}, elements(0)))
	t.summaries[method("sync", "Pool", "Get")] = does(callsField(poolNew, ""))
	// These reach their callback through deep recursion or reflection.
	for _, name := range []string{"Slice", "SliceStable", "SliceIsSorted"} {
		t.summaries[fn("sort", name)] = does(calls(1))
	}
	for _, name := range []string{"SortFunc", "SortStableFunc"} {
		t.summaries[fn("slices", name)] = does(calls(1, elements(0), elements(0)))
	}
}

func (t *tables) addContainers() {
	store := func(at summary.Value, value int) *summary.Flow {
		return &summary.Flow{Stores: []summary.Store{{Kind: summary.Callable, At: at.Path, Value: summary.Param(value)}}}
	}
	for _, box := range []string{"Pointer", "Value"} {
		t.flows[method("sync/atomic", box, "Load")] = returns(summary.Param(0))
		t.flows[method("sync/atomic", box, "Store")] = store(summary.Param(0), 1)
	}
	t.flows[method("sync", "Map", "Load")] = returns(elements(0))
	t.flows[method("sync", "Map", "Store")] = store(elements(0), 2)
	t.flows[method("sync", "Map", "LoadOrStore")] = store(elements(0), 2)

	copied := returns(summary.Collect(summary.Value{}.Path, summary.Param(0).Elements()))
	for _, name := range []string{"Clone", "Collect", "Sorted", "SortedFunc", "DeleteFunc", "Delete"} {
		t.flows[fn("slices", name)] = copied
	}
	t.flows[fn("maps", "Clone")] = copied
}

func renders(how summary.Dispatch, param int) summary.Effect {
	e := summary.Effect{Op: summary.Invoke, Target: summary.Param(param), Call: &summary.Call{Dispatch: how}}
	if how == summary.Printf {
		e.Call.Args = []summary.Value{summary.Param(param - 1)}
	}
	return e
}

// printers describes name, name+"ln" and name+"f", whose operands follow skip
// other parameters.
func (t *tables) printers(id summary.FuncID, skip int, also ...summary.Effect) {
	for suffix, e := range map[string]summary.Effect{
		"": renders(summary.Print, skip), "ln": renders(summary.Print, skip), "f": renders(summary.Printf, skip+1),
	} {
		s := does(append([]summary.Effect{e}, also...)...)
		s.Stops = id.Name == "Fatal" || id.Name == "Panic" || id.Name == "Skip"
		if id.Name == "Panic" {
			s.Effects = append(s.Effects, summary.Effect{Op: summary.Panic})
		}
		if (id.Type.Pkg != "testing" || suffix != "ln") && (id != fn("fmt", "Error") || suffix == "f") {
			t.summaries[summary.FuncID{Type: id.Type, Name: id.Name + suffix}] = s
		}
	}
}

func (t *tables) addRendering() {
	write := calls(0)
	write.Call.Method, write.Call.Args = "Write", []summary.Value{{}}
	t.printers(fn("fmt", "Fprint"), 1, write)
	t.printers(fn("fmt", "Append"), 1)
	for _, name := range []string{"Print", "Sprint", "Error"} {
		t.printers(fn("fmt", name), 0)
	}
	for _, name := range []string{"Print", "Fatal", "Panic"} {
		t.printers(fn("log", name), 0)
		t.printers(method("log", "Logger", name), 1, callsField(logOut, "Write", summary.Value{}))
	}
	t.flows[fn("log", "New")] = returns(summary.Value{Shape: &summary.Shape{Fields: []summary.Member{{At: ident.Path{}.Then(logOut), Value: summary.Param(0)}}}})
	read := calls(0)
	read.Call.Method, read.Call.Args = "Read", []summary.Value{{}}
	for _, name := range []string{"Fscan", "Fscanf", "Fscanln"} {
		t.summaries[fn("fmt", name)] = does(read)
	}
	for _, name := range []string{"Log", "Error", "Fatal", "Skip"} {
		t.printers(method("testing", "common", name), 1)
	}
	t.addEncoders()
	t.addSlog()
}

func (t *tables) addEncoders() {
	for pkg, how := range map[string]summary.Dispatch{"encoding/json": summary.Marshal, "encoding/xml": summary.MarshalXML} {
		t.summaries[fn(pkg, "Marshal")] = does(renders(how, 0))
		t.summaries[fn(pkg, "MarshalIndent")] = does(renders(how, 0))
		t.summaries[method(pkg, "Encoder", "Encode")] = does(renders(how, 1))
	}
	t.summaries[method("encoding/gob", "Encoder", "Encode")] = does(renders(summary.MarshalGob, 1))
	t.summaries[fn("encoding/json", "Unmarshal")] = does(renders(summary.Unmarshal, 1))
	t.summaries[method("encoding/json", "Decoder", "Decode")] = does(renders(summary.Unmarshal, 1))
}

func (t *tables) addSlog() {
	const slog = "log/slog"
	operands := map[string]int{"Log": 3, "LogAttrs": 3, "With": 0}
	for _, level := range []string{"Debug", "Info", "Warn", "Error"} {
		operands[level], operands[level+"Context"] = 1, 2
	}
	for name, param := range operands {
		byDefault, byLogger := renders(summary.Log, param), renders(summary.Log, param+1)
		byDefault.Call.Args, byLogger.Call.Args = []summary.Value{{}}, []summary.Value{summary.Param(0)}
		t.summaries[fn(slog, name)], t.summaries[method(slog, "Logger", name)] = does(byDefault), does(byLogger)
	}
	// An Attr stands for the value in it.
	t.flows[fn(slog, "Any")] = returns(summary.Collect(summary.Value{}.Path, []summary.Value{summary.Param(1)}))
	t.flows[fn(slog, "Group")] = returns(summary.Param(1))
}
