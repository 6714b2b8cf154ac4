package analyzer

import (
	"errors"
	"fmt"
	"go/token"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/lockgraph/lockgraph/analyzer/internal/check"
)

// run builds the record of a pass's package, and reports its findings.
func run(pass *analysis.Pass, config Config) (*Record, error) {
	src := Source{
		Fset: pass.Fset, Files: pass.Files, Pkg: pass.Pkg, Info: pass.TypesInfo, Sizes: pass.TypesSizes,
		IgnoredFiles: pass.IgnoredFiles, Std: standard(pass),
	}
	if pass.Module != nil {
		src.Module = pass.Module.Path
	}
	for _, imported := range pass.Pkg.Imports() {
		if f := new(fact); pass.ImportPackageFact(imported, f) {
			src.Imports = append(src.Imports, f.record)
		}
	}
	r := Build(src)
	pass.ExportPackageFact(&fact{r.ForImporters()})
	report(pass, r, config)
	if r.Failure != "" {
		return nil, errors.New(r.Failure)
	}
	return r, nil
}

func report(pass *analysis.Pass, r *Record, config Config) {
	files := map[string]*token.File{}
	for _, f := range pass.Files {
		files[pass.Fset.File(f.Package).Name()] = pass.Fset.File(f.Package)
	}
	findings := check.Package(r, config.checks())
	accepted, _ := config.Baseline.Match(findings)
	for i, f := range findings {
		if !accepted[i] && (f.Certainty == Likely || config.Possible) {
			pass.Report(diagnostic(&f, files))
		}
	}
	if config.Verbose {
		for _, gap := range check.Gaps(r) {
			fmt.Fprintf(os.Stderr, "%s: %s is not fully followed: %s\n", gap.Position, gap.Func, gap.Reason)
		}
	}
}

func diagnostic(f *Finding, files map[string]*token.File) analysis.Diagnostic {
	file, offset := f.Place()
	d := analysis.Diagnostic{Pos: files[file].Pos(offset), Category: string(f.Check), Message: string(f.Check) + ": " + f.Message}
	if f.Certainty == Possible {
		d.Message += " (possible" + guesses(f) + ")"
	}
	if len(f.Fix) > 0 {
		fix := analysis.SuggestedFix{Message: f.FixMessage()}
		for _, e := range f.Fix {
			fix.TextEdits = append(fix.TextEdits, analysis.TextEdit{Pos: files[e.File].Pos(e.Start), End: files[e.File].Pos(e.End), NewText: []byte(e.Text)})
		}
		d.SuggestedFixes = []analysis.SuggestedFix{fix}
	}
	return d
}

// guesses names the assumptions that keep a finding from being likely.
func guesses(f *Finding) (text string) {
	joint := ", assuming that "
	for _, a := range f.Assumes {
		if !a.Trusted {
			text, joint = text+joint+a.Text, ", and that "
		}
	}
	return text
}

// standard reports whether the package lies in the source tree of Go itself.
func standard(pass *analysis.Pass) bool {
	if pass.Module != nil && pass.Module.Path != "" && pass.Module.Path != "std" {
		return false
	}
	dir := filepath.FromSlash("/" + strings.TrimSuffix(pass.Pkg.Path(), "_test"))
	for _, file := range pass.Files {
		if root, ok := strings.CutSuffix(filepath.Dir(pass.Fset.Position(file.Package).Filename), dir); ok {
			_, err := os.Stat(filepath.Join(root, "sync", "mutex.go"))
			return err == nil
		}
	}
	return false
}
