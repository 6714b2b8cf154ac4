package ident_test

import (
	"fmt"
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/ident"
)

func field(owner, name string) ident.Step {
	return ident.FieldStep(ident.Down, ident.Field{Owner: ident.TypeID{Pkg: "example.com/bank/v2", Name: owner}, Name: name})
}

var (
	bank     = ident.At(ident.Root{Kind: ident.Param})
	accounts = bank.Then(field("Bank", "accounts"))
)

func lockOf(key ident.Path) ident.Path {
	return accounts.Then(ident.Step{Kind: ident.Elem, Key: key}).Then(field("Account", "mu"))
}

func TestOnlyExactPathsAreTheSameInstance(t *testing.T) {
	key := ident.At(ident.Root{Kind: ident.Param, Index: 1})
	if known, unknown := lockOf(key), lockOf(ident.Path{}); !known.Same(lockOf(key)) || unknown.Same(lockOf(ident.Path{})) || known.Unkeyed() != unknown {
		t.Error("an element is one instance exactly if its key is known")
	}
}

func TestAForgottenPathKeepsItsClassAndRole(t *testing.T) {
	lock := lockOf(ident.True)
	forgotten := lock.Forget()
	if got := fmt.Sprint(forgotten.Class(), forgotten.Role().Class, forgotten.Exact()); got != "bank.Account.mu bank.Bank.accounts false" {
		t.Errorf("got %s", got)
	}
}

func TestAStepUpUndoesTheStepDown(t *testing.T) {
	if up := accounts.Then(accounts.Last().Inverse()); up != bank {
		t.Errorf("got %s", up.Spell("bank"))
	}
}

func TestAPathCanBeTakenApart(t *testing.T) {
	for _, p := range []ident.Path{{}, bank, lockOf(ident.Nil), lockOf(bank).Forget()} {
		parts := p.Parts()
		if parts.Last = parts.Last.Parts().Step(); parts.Path() != p {
			t.Errorf("%s changes", p.Spell("bank"))
		}
	}
}
