package engine

import (
	"fmt"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
)

// searchHoldsFor is how long a search's result serves further requests, as a script sends them. Installing a toolkit takes longer.
const searchHoldsFor = time.Second

// toolkitSearch is the latest search for a device's toolkit. A search takes a quarter of a warm request.
type toolkitSearch struct {
	found    *toolkit.Toolkit
	identity string
	caller   string // the folder and environment that it was for
	when     time.Time
}

// update searches again only for a request that brings its own environment, or follows one that did.
func (s *toolkitSearch) update(w workspace.Workspace, need toolkit.Need) error {
	caller := ""
	if w.Env != nil {
		caller = fmt.Sprint(w.Dir, w.Env)
	}
	if s.found != nil && caller == s.caller && (caller == "" || time.Since(s.when) < searchHoldsFor) {
		return nil
	}
	kit, err := toolkit.Find(w, need)
	if err == nil {
		*s = toolkitSearch{kit, kit.Identity(), caller, time.Now()}
	}
	return err
}
