package job

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kerf/internal/compile"
	"kerf/internal/compile/reads"
	"kerf/internal/compile/source"
)

// Reads returns what the compilers looked at for the Jobs so far, or nil if that is still only known things.
func (b *Builder) Reads(known int) reads.Set {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if len(b.reads) == known {
		return nil
	}
	return maps.Clone(b.reads)
}

// MayFindHeaders reports whether a compiler may read headers of the Draft's that kerf has not found by itself.
func (b *Builder) MayFindHeaders(d *Draft) bool {
	return slices.ContainsFunc(d.sources, b.compiler.MayFindHeaders)
}

// await promises a part's Binary. If the compiler read headers that change the part's macros, it is compiled again.
func (b *Builder) await(d *Draft, p *part, pending *compile.Pending) promise {
	settled := false
	return func(ctx context.Context) (*compile.Binary, error) {
		for {
			binary, err := pending.Wait(ctx)
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if settled {
				return binary, err
			}
			next, reviewErr := b.review(d, p, pending.Lookups(), err != nil)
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
func (b *Builder) review(d *Draft, p *part, lookups compile.Lookups, failed bool) (*compile.Pending, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if d.report != nil {
		d.report(lookups.States.Paths()...)
	}
	if changed := b.reads.Merge(lookups.States); changed != "" {
		return nil, compile.ChangedMeanwhile(string(changed))
	}
	before := p.Unit
	p.Source = b.complete(p.Source, lookups)
	if p.Source == before.Source || p == d.generated {
		return nil, nil
	}
	p.Defines = nil
	if err := (&Draft{Plan: d.Plan}).defineMacros(p); err != nil {
		return nil, err
	}
	if !failed && slices.Equal(p.Defines, before.Defines) && !b.compiler.MovedAhead(before.Source, p.Source) {
		return nil, nil
	}
	// Later Drafts start from the completed tree, and so are compiled once.
	for key, tree := range b.trees {
		if tree == before.Source {
			b.trees[key] = p.Source
		}
	}
	return b.compiler.Submit([]compile.Unit{p.Unit})[0], nil
}

// complete scans a set of headers once, however many configurations read it.
func (b *Builder) complete(tree *source.Tree, lookups compile.Lookups) *source.Tree {
	if len(lookups.Headers) == 0 {
		return tree
	}
	key := fmt.Sprintf("%p %q", tree, lookups.Headers)
	if b.completed[key] == nil {
		b.completed[key] = tree.Completed(lookups.Headers, lookups.Dirs)
	}
	return b.completed[key]
}
