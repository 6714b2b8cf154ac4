package values

import (
	goconstant "go/constant"
	"go/token"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// withoutPlainText returns the part of a format that has its verbs, where a
// wrapper has added a prefix or a newline.
func withoutPlainText(format ssa.Value) ssa.Value {
	sum, ok := format.(*ssa.BinOp)
	switch {
	case !ok || sum.Op != token.ADD:
		return format
	case plainText(sum.X):
		return withoutPlainText(sum.Y)
	case plainText(sum.Y):
		return withoutPlainText(sum.X)
	}
	return format
}

func plainText(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.Value != nil && c.Value.Kind() == goconstant.String && !strings.Contains(goconstant.StringVal(c.Value), "%")
}
