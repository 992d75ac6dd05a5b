package trial

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"kerf/internal/device"
	"kerf/internal/spec"
)

func digest(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(err)
	}
	return string(hash.Sum(nil))
}

// recipes returns, for each buffer, what decides the content that the spec gives it.
func (r *Runner) recipes() map[string]string {
	recipes := map[string]string{}
	for _, b := range r.buffers {
		parts := []any{b.Type.Name, b.Len, b.Seed, b.Fill, b.File, b.Each, b.Role == spec.State, r.relocations(b)}
		if b.Each != nil {
			for _, earlier := range buffersOf(*b.Each) {
				parts = append(parts, []byte(recipes[earlier]))
			}
		}
		recipes[b.Name] = digest(parts...)
	}
	return recipes
}

// giveContent makes every buffer's first content, unless the last job left the same.
func (r *Runner) giveContent() {
	setup := r.job.Setup
	recipes, setUp := r.recipes(), buffersOf(setup...)
	parts := []any{setup, r.symbolsOf(setup)}
	for _, b := range r.buffers {
		if b.hasSpecContent() || slices.Contains(setUp, b.Name) {
			parts = append(parts, []byte(recipes[b.Name]), b.allocation)
		}
	}
	key := digest(parts...)
	if key == r.contentKey && !r.shareVariables(setup, slices.Concat(r.job.Launches, r.job.Reference)) {
		return
	}
	r.contentKey = ""
	for _, b := range r.buffers {
		r.free(&b.first)
		if b.hasSpecContent() || len(setup) > 0 || slices.ContainsFunc(r.buffers, func(later *buffer) bool { return later.Each != nil }) {
			r.writeGuards(b)
			r.fill(b)
		}
		b.identity, b.stale = recipes[b.Name], true
	}
	r.runUntimed("[[setup]]", setup)
	for _, b := range r.buffers {
		if !b.hasSpecContent() && (len(setup) == 0 || r.differ(b, 0, b.blank()).count == 0) {
			continue
		}
		b.first = r.snapshot(b)
		if len(setup) > 0 {
			// A setup that is compiled anew for each configuration mostly leaves the same data.
			b.identity = digest(b.Type.Name, b.Len, r.collect(1, "kerf_checksum", b.Len, b.at, b.Len, b.Type.Size))
		}
	}
	if r.err == nil {
		r.contentKey = key
	}
}

// fill writes the content that the spec gives, if any.
func (r *Runner) fill(b *buffer) {
	switch {
	case b.Each != nil:
		r.generate(b.Each, b, b.at, 0)
	case b.File.Path != "":
		r.upload(b.at, b.File, b)
	case b.Fill.Distribution == spec.Constant:
		r.fillPattern(b.at, 0, b.Bytes(), binary.LittleEndian.Uint64(bytes.Repeat(b.Type.Bytes(b.Fill.A), 8)))
	case b.Fill.Distribution == spec.Twister:
		const chunk = 1 << 20 // a block's share
		r.tool("kerf_twister", b.Len/chunk*toolThreads, b.at, b.Len, b.Seed, b.Fill.A, b.Fill.B)
	case b.Fill.Distribution != spec.NoFill:
		r.tool("kerf_fill", b.Len, b.at, b.Len, b.Type, int(b.Fill.Distribution), b.Fill.A, b.Fill.B, b.Seed)
	default:
		r.fillPattern(b.at, 0, b.Bytes(), b.blank())
	}
}

// generate runs a buffer's each, expect or where, for the elements in the mask if there is one.
func (r *Runner) generate(call *Call, b *buffer, out, mask device.Ptr) {
	r.within(call.Name, func() {
		r.launchOver(r.kernel(call.Image, call.Symbol), b.Len, append(pack(out, mask, b.Len, b.Seed), r.resolve(call.Args)...))
		r.sync()
	})
}

// requireContent refuses a role that has nothing to start from.
func (r *Runner) requireContent() {
	for _, b := range r.buffers {
		if b.first == 0 && b.Len > 0 && (b.Role == spec.In || b.Role == spec.InOut) {
			r.fail(b.Pos.Errorf("%s has role %q but no content: give it fill, each or file", b.Name, b.Role))
		}
	}
}
