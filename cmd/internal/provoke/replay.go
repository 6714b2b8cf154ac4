package provoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockgraph/lockgraph/runtime/overlay"
)

// scheduleVersion is that of the format of -replay, which people keep in tickets and scripts.
const scheduleVersion = 1

// A schedule is the value of -replay.
type schedule struct {
	Version int            `json:"version"`
	Steps   []overlay.Step `json:"steps"`
}

type replayFlag struct {
	schedule
	given bool
}

func (f *replayFlag) String() string { return "" }

// Set implements [flag.Value].
func (f *replayFlag) Set(text string) error {
	f.given = true
	err := json.Unmarshal([]byte(text), &f.schedule)
	switch {
	case f.Version > scheduleVersion:
		return fmt.Errorf("the schedule has version %d, and this lockgraph reads up to %d; upgrade it", f.Version, scheduleVersion)
	case err != nil:
		return fmt.Errorf("it is not a schedule as provoke prints them: %w", err)
	case f.Version < 1:
		return errors.New("the schedule has no version")
	case slices.ContainsFunc(f.Steps, func(s overlay.Step) bool { return s.At.File == "" || s.From < 1 || s.Times < 1 || s.For < 0 }):
		return errors.New("each step needs a site, a first visit and a number of times")
	}
	return nil
}

// replayCommand returns the command that runs a test under a schedule, for a POSIX shell.
func (o *options) replayCommand(t *test, steps []overlay.Step) string {
	words := append([]string{"lockgraph", "provoke"}, o.buildFlags()...)
	if o.short {
		words = append(words, "-short")
	}
	if o.skip != "" {
		words = append(words, "-skip", o.skip)
	}
	text, _ := json.Marshal(schedule{scheduleVersion, append([]overlay.Step{}, steps...)}) // It holds only strings and numbers.
	words = slices.Concat(words, []string{"-run", t.pattern, "-replay", string(text)}, t.binary.Patterns)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

var plainWord = regexp.MustCompile(`^[\w./=,@-]+$`)

// maxReplays is how often a replay tries, since a schedule fixes only a few of a run's choices.
const maxReplays = 20

// replay runs one test under a schedule until it hangs. A calm run first shows where the sites are now.
func (s *search) replay(ctx context.Context, steps []overlay.Step, budget time.Duration) error {
	if len(s.tests) > 1 {
		return fmt.Errorf("a schedule is for one test, and -run and the packages select %d", len(s.tests))
	}
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	t, began := s.tests[0], time.Now()
	t.state, t.alone = calming, true
	s.record(job{test: t, purpose: learning}, s.try(ctx, t, overlay.Plan{}))
	steps = s.relocate(t, steps)
	for i := 0; i < maxReplays && len(s.hangs) == 0 && t.state != broken && ctx.Err() == nil; i++ {
		s.record(job{test: t, purpose: exploring, steps: steps}, s.try(ctx, t, t.plan(steps)))
	}
	s.elapsed = time.Since(began)
	var gone []string
	for _, site := range sitesOf(steps) {
		if t.bySite[*site] == nil {
			gone = append(gone, fmt.Sprintf("%s in %s", site, site.Func))
		}
	}
	if len(gone) > 0 && len(s.hangs) == 0 && t.state != broken && t.state != calming {
		return fmt.Errorf("the schedule's sites are gone: %s does not come to %s\nThat says nothing of the hang. To search again, leave out -replay", t.name, strings.Join(gone, ", nor to "))
	}
	return nil
}

func sitesOf(steps []overlay.Step) (sites []*overlay.Site) {
	for i := range steps {
		sites = append(sites, &steps[i].At)
		for j := range steps[i].Until {
			sites = append(sites, &steps[i].Until[j])
		}
	}
	return sites
}

// relocate follows sites that an edit has moved. Its guess, nearest-line, is that the
// nearest such operation in the same function is the one that was meant.
func (s *search) relocate(t *test, steps []overlay.Step) []overlay.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Until = slices.Clone(steps[i].Until)
	}
	for _, site := range sitesOf(steps) {
		like := slices.DeleteFunc(slices.Clone(t.points), func(p *point) bool { return p.Op != site.Op || p.Func != site.Func || p.File != site.File })
		if len(like) == 0 || t.bySite[*site] != nil {
			continue
		}
		away := func(p *point) int { return max(p.Line-site.Line, site.Line-p.Line) }
		nearest := slices.MinFunc(like, func(a, b *point) int { return cmp.Compare(away(a), away(b)) })
		s.remarks = append(s.remarks, fmt.Sprintf("%s is taken to have moved to line %d", site, nearest.Line))
		*site = nearest.Site
	}
	return steps
}
