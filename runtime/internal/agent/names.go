package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/lockgraph/lockgraph/runtime/graph"
	"github.com/lockgraph/lockgraph/runtime/internal/spell"
)

// A speller names locks as the source spells them where they are taken.
type speller struct {
	table spell.Table
	// files holds a map[int]string for each file that has been asked about.
	files sync.Map
}

// at returns how the lock that a line takes is spelled there, or "".
func (s *speller) at(file string, line int) string {
	names, ok := s.files.Load(file)
	if !ok {
		names, _ = s.files.LoadOrStore(file, s.read(file))
	}
	return names.(map[int]string)[line]
}

func (s *speller) read(file string) map[int]string {
	if names := s.table.Locks(file); names != nil {
		return names
	}
	src, _ := os.ReadFile(file) // Without its source a lock keeps its number.
	return spell.Locks(src)
}

// A site is a place where a lock is taken or waited for.
type site struct {
	lock graph.LockID
	at   graph.Frame
}

func sitesOf(r *graph.Report) []site {
	var sites []site
	for _, g := range slices.Concat(r.Waiters, r.Holders) {
		for _, h := range g.Holds {
			sites = append(sites, site{h.Lock, h.Stack.Site()})
		}
		if g.Wait != nil {
			sites = append(sites, site{g.Wait.Lock, g.Wait.Stack.Site()})
		}
	}
	for _, e := range r.Edges {
		sites = append(sites, site{e.From, e.FromStack.Site()}, site{e.To, e.ToStack.Site()})
	}
	for _, w := range r.Writers {
		sites = append(sites, site{w.Lock, w.Stack.Site()})
	}
	// A line that signals may take a lock too.
	locks := graph.Index(r.Locks)
	return slices.DeleteFunc(sites, func(s site) bool { return locks[s.lock].Kind.Signalled() })
}

// spellings returns the ways in which each lock is spelled, in the order of
// sites. A line that takes several locks counts only for want of another.
func (s *speller) spellings(sites []site) map[graph.LockID][]string {
	spellings := map[graph.LockID][]string{}
	for _, site := range sites {
		if name := s.at(site.at.File, site.at.Line); name != "" && !slices.Contains(spellings[site.lock], name) {
			spellings[site.lock] = append(spellings[site.lock], name)
		}
	}
	for lock, names := range spellings {
		if sure := slices.DeleteFunc(slices.Clone(names), spell.Ambiguous); len(sure) > 0 {
			spellings[lock] = sure
		}
	}
	return spellings
}

// nameReport spells the locks that the program has not named, no two alike.
func (s *speller) nameReport(r *graph.Report) {
	sites := sitesOf(r)
	spellings := s.spellings(sites)
	names := map[graph.LockID]string{}
	owners, numbers := map[string]graph.LockID{}, map[string]int{}
	for _, l := range r.Locks {
		if l.Name != "" {
			names[l.ID], owners[l.Name] = l.Name, l.ID
		}
	}
	for _, site := range sites {
		if names[site.lock] == "" && len(spellings[site.lock]) > 0 {
			name := unused(spellings[site.lock], owners, numbers)
			names[site.lock], owners[name] = name, site.lock
		}
	}
	for i, l := range r.Locks {
		if l.Name == "" {
			r.Locks[i].Spelling = names[l.ID]
		}
	}
	s.noteAliases(r, sites, names, owners)
}

// unused returns the first spelling that no lock has yet, or else numbers one.
// Numbers holds how many each spelling has been given.
func unused(spellings []string, owners map[string]graph.LockID, numbers map[string]int) string {
	free := func(name string) bool { _, taken := owners[name]; return !taken }
	if i := slices.IndexFunc(spellings, free); i >= 0 {
		return spellings[i]
	}
	for {
		numbers[spellings[0]]++
		if name := fmt.Sprintf("%s#%d", spellings[0], 1+numbers[spellings[0]]); free(name) {
			return name
		}
	}
}

// noteAliases tells the reader where a lock goes by the name of another, as
// from.mu does in the second of two opposite transfers.
func (s *speller) noteAliases(r *graph.Report, sites []site, names map[graph.LockID]string, owners map[string]graph.LockID) {
	const maxNotes = 4
	var notes []string
	for _, site := range sites {
		name, here := names[site.lock], s.at(site.at.File, site.at.Line)
		if owner, taken := owners[here]; !taken || owner == site.lock || strings.HasPrefix(name, here+"#") {
			continue
		}
		note := fmt.Sprintf("%s is spelled %q at %s", name, here, site.at.Short())
		if len(notes) < maxNotes && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	r.Notes = append(r.Notes, notes...)
}
