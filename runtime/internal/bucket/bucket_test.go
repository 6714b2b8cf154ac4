package bucket

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

// model is the same bucket in exact rational numbers.
type model struct {
	capacity, rate, level *big.Rat
	latest                time.Time
}

func (m *model) allowAt(now time.Time) bool {
	if now.After(m.latest) {
		earned := new(big.Rat).Mul(m.rate, big.NewRat(int64(now.Sub(m.latest)), 1))
		if m.level.Add(m.level, earned).Cmp(m.capacity) > 0 {
			m.level.Set(m.capacity)
		}
		m.latest = now
	}
	one := big.NewRat(1, 1)
	if m.level.Cmp(one) < 0 {
		return false
	}
	m.level.Sub(m.level, one)
	return true
}

// anyScale returns a positive number of up to maxBits bits, small ones as often as large.
func anyScale(r *rand.Rand, maxBits int) int64 {
	return 1 + r.Int64N(1<<r.IntN(maxBits+1))
}

func TestAgreesWithExactArithmetic(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		capacity, tokens, per := anyScale(r, 4), anyScale(r, 30), anyScale(r, 53)
		now := time.Unix(0, 0)
		b := New(int(capacity), int(tokens), time.Duration(per))
		m := model{big.NewRat(capacity, 1), big.NewRat(tokens, per), big.NewRat(capacity, 1), now}
		for step := range 200 {
			interval := per/tokens + 1
			now = now.Add(time.Duration(r.Int64N(2 * interval)))
			if got, want := b.AllowAt(now), m.allowAt(now); got != want {
				t.Fatalf("seed %d, step %d: AllowAt = %v, want %v", seed, step, got, want)
			}
		}
	}
}

func TestLargestArgumentsDoNotOverflow(t *testing.T) {
	r := NewRate(math.MaxInt, math.MaxInt, math.MaxInt64)
	if !r.Full(math.MaxInt, math.MaxInt64) || r.Full(math.MaxInt, math.MaxInt64-1) {
		t.Error("an empty bucket does not fill in exactly one period")
	}
	if slow := NewRate(1, 1, math.MaxInt64); slow.Due(5) != math.MaxInt64 {
		t.Errorf("Due = %v, want the longest duration", slow.Due(5))
	}
}

func TestDueIsTheFirstInstantWithAToken(t *testing.T) {
	r := NewRate(2, 3, 10*time.Second)
	for taken := uint64(2); taken < 12; taken++ {
		if due := r.Due(taken); r.HasToken(taken, due-1) || !r.HasToken(taken, due) {
			t.Errorf("after %d tokens, the next does not arrive at exactly %v", taken, due)
		}
	}
}
