package settings

import (
	"strings"
	"testing"
	"time"
)

func TestApplySkipsOnlyTheBad(t *testing.T) {
	var got Settings
	err := got.Apply(" order = 1,,stall=soon,stall=2s,key=a=b,kye=hush,exit=300,deadlock=1s,graphdir=my graphs")
	if want := (Settings{Order: true, Stall: 2 * time.Second, Key: "a=b", Deadlock: time.Second, GraphDir: "my graphs"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if text := err.Error(); strings.Count(text, "ignoring") != 3 || !strings.Contains(text, `"stall=soon"`) || strings.Contains(text, "hush") {
		t.Errorf("the error is:\n%s", text)
	}
}

func TestCut(t *testing.T) {
	if value, rest, found := Cut("suppress=a, order=1, suppress = b", "suppress"); value != "b" || rest != "order=1" || !found {
		t.Errorf("got %q, %q, %t", value, rest, found)
	}
}
