package program_test

import (
	"testing"

	"github.com/lockgraph/lockgraph/analyzer/internal/buildtest"
)

func TestACallHasTheEffectsOfWhatItReaches(t *testing.T) {
	t.Parallel()
	const head = `
type Cache struct{ mu sync.Mutex }
func (c *Cache) Each(visit func()) { c.mu.Lock(); visit(); c.mu.Unlock() }
func (c *Cache) Get(lock bool) { if lock { c.mu.Lock(); c.mu.Unlock() } }
type a struct{ *Cache }
type b struct{ a }
type c struct{ b }
type d struct{ c }
type Deep struct{ d; *Deep }
type Store struct { mu sync.Mutex; cache *Cache; deep *Deep }
func (s *Store) flush() { s.mu.Lock(); s.mu.Unlock() }
func get(g interface{ Get(bool) }) { g.Get(true) }
`
	for call, want := range map[string][]string{
		"s.cache.Each(s.flush)": {"takes s.cache.mu (", "takes s.mu (s.cache.Each"},
		"s.cache.Each(f)":       {"calls f, holding s.cache.mu"},
		"s.cache.Get(true)":     {"takes s.cache.mu ("},
		"s.cache.Get(false)":    {"!takes"},
		"s.cache.Get(on)":       {"takes s.cache.mu, if on == true"},
		"get(s.cache)":          {"takes s.cache.mu (get"},
		"get(s.deep)":           {"takes some Cache.mu (get"},
		"go s.flush()":          {"!takes"},
	} {
		r := buildtest.Source(t, head+"func F(s *Store, f func(), on bool) { "+call+" }")
		buildtest.Wants(t, call+"\n"+buildtest.Printed(t, r, "F"), want...)
	}
}
