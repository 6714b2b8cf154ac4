package check

import (
	"errors"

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

func (f *format) write(env *cli.Env, findings []report.Finding) error {
	switch *f {
	case formatJSON:
		return report.WriteJSON(env.Stdout, findings)
	case formatSARIF:
		return report.WriteSARIF(env.Stdout, findings, env.Dir)
	}
	return report.WriteText(env.Stdout, findings, env.Color(env.Stdout))
}
