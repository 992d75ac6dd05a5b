package main

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"text/tabwriter"
)

// column counts the cases for which something holds.
type column struct {
	title string
	holds func(*planted) bool
}

// printScore prints a row for each kind of mistake, and one for all.
func printScore(cases []*planted, columns ...column) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "kind\tcases\t")
	for _, col := range columns {
		fmt.Fprintf(table, "%s\t", col.title)
	}
	fmt.Fprintln(table)
	row := func(name string, cases []*planted) {
		fmt.Fprintf(table, "%s\t%d\t", name, len(cases))
		for _, col := range columns {
			fmt.Fprintf(table, "%d\t", len(keep(cases, col.holds)))
		}
		fmt.Fprintln(table)
	}
	for _, group := range byKind(cases) {
		row(group[0].kind, group)
	}
	row("all", cases)
	must(table.Flush())
}

func byKind(cases []*planted) (groups [][]*planted) {
	for _, kind := range kinds {
		if group := keep(cases, func(c *planted) bool { return c.kind == kind }); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

func keep(cases []*planted, holds func(*planted) bool) []*planted {
	return slices.DeleteFunc(slices.Clone(cases), func(c *planted) bool { return !holds(c) })
}

// inParallel calls f for each item, at most -jobs at once.
func inParallel[In comparable, Out any](items []In, f func(In) Out) map[In]Out {
	results := map[In]Out{}
	slots := make(chan struct{}, *jobs)
	var lock sync.Mutex
	var running sync.WaitGroup
	for _, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			out := f(item)
			<-slots
			lock.Lock()
			defer lock.Unlock()
			results[item] = out
		})
	}
	running.Wait()
	return results
}
