package analyzer

import (
	"github.com/lockgraph/lockgraph/analyzer/internal/bound"
	"github.com/lockgraph/lockgraph/analyzer/internal/build"
	"github.com/lockgraph/lockgraph/analyzer/internal/check"
	"github.com/lockgraph/lockgraph/analyzer/internal/known"
	"github.com/lockgraph/lockgraph/analyzer/internal/lines"
	"github.com/lockgraph/lockgraph/analyzer/internal/record"
)

type (
	// A Source is a package that has been type-checked without errors, with the
	// records of its direct imports.
	Source = build.Source

	// A Record is all that later steps need to know of one package. It does not
	// depend on any [Config], and is good only for the program that built it.
	Record = record.Record

	// A Program is what the packages of one program show together.
	Program = check.Program

	// A Finding is one fault, or one breach of a rule.
	Finding = check.Finding
	// A Certainty says how far a finding can be believed.
	Certainty = check.Certainty
	// An Assumption is a rule on which a finding rests, and which may be wrong there.
	Assumption = check.Assumption
	// A Side is one piece of a finding's evidence.
	Side = check.Side
	// A Chain is what one goroutine does, in order.
	Chain = check.Chain
	// A Step is one call or operation.
	Step = check.Step
	// An Edit replaces some bytes of a file.
	Edit = check.Edit
	// A Class is every lock at one declaration.
	Class = check.Class
	// An Edge says that one place can take a lock while it holds another.
	Edge = check.Edge
	// An Order is a pair of locks that one package nests, and has not declared.
	Order = check.Order
	// A Gap is a function that was not fully followed.
	Gap = check.Gap
	// Lines reads the lines of source that findings point at.
	Lines = lines.Reader
)

// The certainties. A possible finding rests on a guess, or on a condition that
// cannot be judged.
const (
	Likely   = check.Likely
	Possible = check.Possible
)

// Build returns the record of a package, which keeps none of its syntax or types.
// If the analysis breaks off, the record's Failure says why.
func Build(src Source) *Record { return build.Build(src, bound.Default) }

// Opaque reports whether [Build] knows a package by a model, and so reads none of
// its functions' bodies.
func Opaque(path string) bool { return known.Opaque(path) }

// Decode is the inverse of a record's Encode method. It keeps data, and decodes
// most of it on demand, so the caller must know that data is undamaged. Imports
// are the records of the package's direct imports.
func Decode(data []byte, imports []*Record) (*Record, error) { return record.Decode(data, imports) }

// Join checks the packages of a program, and adds the findings that no one
// package sees.
func Join(roots []*Record, config Config) *Program {
	return check.Join(roots, build.Join(roots, bound.Default), config.checks())
}
