package main

import (
	"strings"
	"testing"
)

func TestCardsOfDifferentModelsAreNotMixed(t *testing.T) {
	t.Parallel()
	// Of three cards, the middle one is another model. None can run anything.
	three := strings.NewReplacer("*n = 1;", "*n = 3;", "(int* d) { *d = 0;", "(int* d, int ordinal) { *d = ordinal;",
		`(char* name) { strcpy(name, "Stand-in");`, `(char* name, int size, int card) { strcpy(name, card == 1 ? "Other" : "Stand-in");`)
	d := withDriver(t, three.Replace(standInDriver), 999)
	d.write("k.cu", "__global__ void k() {}")
	d.write("k.toml", "source = 'k.cu'\nlaunch = [{kernel = 'k', grid = 1, block = 1}]")
	d.expect(2, "cuda:0 is Stand-in and cuda:1 is Other", "tune", "k.toml", "--device", "cuda:0,1")
	d.expect(3, "there is no cuda:3", "tune", "k.toml", "--device", "cuda:0,3")
	d.expect(3, "k.toml on 2 × Stand-in", "tune", "k.toml", "--device", "cuda:2,cuda:0")
	if said := d.expect(3, "k.toml on 2 × Stand-in", "tune", "k.toml", "--device", "cuda:all"); !strings.Contains(said, "so cuda:1 is left out") {
		t.Error(said)
	}
}
