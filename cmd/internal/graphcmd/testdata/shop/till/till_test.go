package till

import "testing"

func TestSell(t *testing.T) {
	var till Till
	if till.Sell(); till.Count() != 1 {
		t.Fail()
	}
}

func TestAudit(t *testing.T) {
	var till Till
	if till.Shelf.Audit(&till, "Count"); till.Count() != 0 {
		t.Fail()
	}
}
