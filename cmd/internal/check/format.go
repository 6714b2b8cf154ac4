package check

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/lockgraph/lockgraph/cmd/internal/cli"
	"github.com/lockgraph/lockgraph/cmd/internal/report"
)

// A format is the value of -format.
type format string

const (
	formatText  format = "text"
	formatJSON  format = "json"
	formatSARIF format = "sarif"
)

func (f *format) String() string { return string(*f) }

func (f *format) Set(name string) error {
	switch *f = format(name); *f {
	case formatText, formatJSON, formatSARIF:
		return nil
	}
	return errors.New("want text, json or sarif")
}

func (f *format) write(env *cli.Env, found *outcome) error {
	switch *f {
	case formatJSON:
		return report.WriteJSON(env.Stdout, found.result(env))
	case formatSARIF:
		top := &cli.Env{Dir: repository(env.Dir)} // where code hosts expect paths to start
		return report.WriteSARIF(env.Stdout, found.result(top), top.Dir)
	}
	return report.WriteText(env.Stdout, found.result(env).Findings, env.Color(env.Stdout))
}

// repository returns the top of the git checkout that dir is in, or else dir.
func repository(dir string) string {
	for top := dir; top != filepath.Dir(top); top = filepath.Dir(top) {
		if _, err := os.Stat(filepath.Join(top, ".git")); err == nil {
			return top
		}
	}
	return dir
}
