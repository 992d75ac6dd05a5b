// Package winners writes a tuning's winners for programs to use.
package winners

import (
	"fmt"
	"io"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/device"
	"kerf/internal/result"
	"kerf/internal/spec"
	"kerf/internal/spec/load"
	"kerf/internal/spec/space"
)

// Table is each problem's winner, with the spec that gives their launches.
type Table struct {
	Device  device.Info
	Winners []result.Winner
	Spec    *spec.Spec // nil if it is not at hand
	Notes   []string
}

// Read takes the winners of the file that was read from path. specPath may be empty, for the one that the file names.
func Read(w workspace.Workspace, f *result.File, path, specPath string) (*Table, error) {
	t := &Table{Device: f.Device}
	for _, results := range result.ByProblem(f.Results) {
		if winner, found := result.Best(results); found {
			t.Winners = append(t.Winners, winner)
		} else if len(results[0].Problem) > 0 {
			t.Notes = append(t.Notes, fmt.Sprintf("%s has no winner, and is left out", results[0].Problem))
		}
	}
	if len(t.Winners) == 0 {
		return nil, result.NoWinner(path)
	}
	var err error
	if specPath != "" {
		if t.Spec, err = load.Spec(w, specPath); err == nil && f.SpecDigest != "" && !asTuned(t.Spec, f.Header) {
			t.Notes = append(t.Notes, specPath+" is not the spec as it was tuned, and the launches are those that it has now")
		}
		return t, err
	}
	if t.Spec, err = findSpec(w, f.Header, path); err != nil {
		t.Notes = append(t.Notes, fmt.Sprintf("the launches are left out, since %v: --spec names it", err))
	}
	return t, nil
}

// UseOverall gives every problem the one configuration that is best across them all.
func (t *Table) UseOverall(f *result.File, path string) error {
	overall := result.BestOverall(f.Results)
	if overall == nil {
		return blame.Input.Errorf("%s: %s; kerf tune --overall tries each problem's best on the others", path, result.NoOverall)
	}
	t.Winners = nil
	for _, l := range overall.Losses {
		t.Winners = append(t.Winners, result.Winner{Result: l.Result})
	}
	t.Notes = append(t.Notes, fmt.Sprintf("%s is best overall, and loses %.1f%% on average", overall.Params, 100*overall.Loss))
	return nil
}

// asTuned reports whether s is the spec that was tuned. It ignores a flag such as --iters, which changes no launch.
func asTuned(s *spec.Spec, h result.Header) bool {
	return s.Digest == h.FileDigest()
}

func findSpec(w workspace.Workspace, h result.Header, results string) (*spec.Spec, error) {
	for _, path := range h.SpecPlaces(results) {
		if !w.Exists(path) || w.IsFolder(path) {
			continue
		}
		s, err := load.Spec(w, path)
		if err != nil || !asTuned(s, h) {
			return nil, fmt.Errorf("%s is not the spec as it was tuned", path)
		}
		return s, nil
	}
	return nil, fmt.Errorf("the spec of %s is not at hand", results)
}

type jsonWinner struct {
	Problem  space.Point    `json:"problem"`
	Variant  string         `json:"variant,omitempty"`
	Params   space.Point    `json:"params"`
	Status   result.Status  `json:"status"`
	Time     *result.Time   `json:"time_us"`
	Energy   *result.Energy `json:"energy,omitempty"`
	Launches []jsonLaunch   `json:"launches,omitempty"`
}

type jsonLaunch struct {
	Kernel string `json:"kernel"`
	// Grid is nil where Grids has one for each value of blocks_per_sm, from 1 up.
	Grid    *device.Dim3  `json:"grid"`
	Grids   []device.Dim3 `json:"grids_by_blocks_per_sm,omitempty"`
	Block   device.Dim3   `json:"block"`
	Cluster device.Dim3   `json:"cluster,omitzero"`
	Shared  int           `json:"shared_bytes"`
}

// WriteJSON gives each winner's launches at the size that it was tuned for.
func (t *Table) WriteJSON(to io.Writer) error {
	var list []jsonWinner
	for _, w := range t.Winners {
		entry := jsonWinner{Problem: w.Problem, Variant: w.Variant, Params: w.Params, Status: w.Status, Time: w.Time, Energy: w.Energy}
		if t.Spec != nil {
			plan, err := t.Spec.Plan(t.Device, w.Problem, w.Params)
			if err != nil {
				return err
			}
			for _, l := range plan.Launches {
				if l.Kernel == "" {
					continue // host code and Python have launches of their own
				}
				launch := jsonLaunch{Kernel: l.Kernel, Grid: &l.Shape.Grids[0], Block: l.Shape.Block, Cluster: l.Shape.Cluster, Shared: l.Shape.Shared}
				if len(l.Shape.Grids) > 1 {
					launch.Grid, launch.Grids = nil, l.Shape.Grids
				}
				if launch.Block == (device.Dim3{}) {
					launch.Block = device.Dim3{1, 1, 1} // a Tile kernel's
				}
				entry.Launches = append(entry.Launches, launch)
			}
		}
		list = append(list, entry)
	}
	encoder := result.NewEncoder(to)
	encoder.SetIndent("", "  ")
	return encoder.Encode(struct {
		Format  int          `json:"format"`
		Device  device.Info  `json:"device"`
		Winners []jsonWinner `json:"winners"`
	}{result.Format, t.Device, list})
}
