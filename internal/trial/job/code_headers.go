package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kerf/internal/base/blame"
	"kerf/internal/compile"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
)

func (s *Sources) Reads(known int) reads.Set {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.reads) == known {
		return nil
	}
	return maps.Clone(s.reads)
}

func (s *Sources) MayFindHeaders(d *Pending) bool {
	return slices.ContainsFunc(d.sources, s.Compiler.MayFindHeaders)
}

// await promises a part's Binary. If the compiler read headers that change the part's macros, it is compiled again.
func (s *Sources) await(d *Pending, p *part, pending *compile.Pending) promise {
	settled := false
	return func(ctx context.Context) (*compile.Binary, error) {
		for {
			binary, err := pending.Wait(ctx)
			if p.Source.Kind == source.Cubin && blame.Of(err) == blame.Input {
				err = d.failPart(p, err)
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if settled {
				return binary, err
			}
			next, reviewErr := s.review(d, p, pending.Lookups(), err != nil)
			if reviewErr != nil {
				return nil, reviewErr
			}
			settled = next == nil
			if !settled {
				pending = next
			}
		}
	}
}

// review takes in what the compiler looked at for a part. It returns another compile if one is needed.
func (s *Sources) review(d *Pending, p *part, lookups compile.Lookups, failed bool) (*compile.Pending, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if d.builder.Reads != nil {
		d.builder.Reads(lookups.States.Paths()...)
	}
	if changed := s.reads.Merge(lookups.States); changed != "" {
		return nil, compile.ChangedMeanwhile(string(changed))
	}
	before := p.Unit
	p.Source = s.complete(p.Source, lookups)
	if p.Source == before.Source || p == d.generated {
		return nil, nil
	}
	p.Defines = nil
	if err := (&Pending{Plan: d.Plan}).defineMacros(p); err != nil {
		return nil, d.failPart(p, err)
	}
	if !failed && slices.Equal(p.Defines, before.Defines) && !s.Compiler.MovedAhead(before.Source, p.Source) {
		return nil, nil
	}
	// Later Jobs start from the completed tree, and so are compiled once.
	for key, tree := range s.trees {
		if tree == before.Source {
			s.trees[key] = p.Source
		}
	}
	return s.Compiler.Submit([]compile.Unit{p.Unit})[0], nil
}

// complete scans a set of headers once, however many configurations read it.
func (s *Sources) complete(tree *source.Tree, lookups compile.Lookups) *source.Tree {
	if len(lookups.Headers) == 0 {
		return tree
	}
	key := fmt.Sprintf("%p %q", tree, lookups.Headers)
	if s.completed[key] == nil {
		s.completed[key] = tree.Completed(lookups.Headers, lookups.Dirs)
	}
	return s.completed[key]
}
