package spec

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"kerf/internal/base/suggest"
	"kerf/internal/base/workspace"
	"kerf/internal/spec/datafile"
	"kerf/internal/spec/dtype"
	"kerf/internal/spec/expr"
)

const (
	smallAlign = 256
	pageAlign  = 2 << 20
)

func (s *scope) buffer(b Buffer) BufferPlan {
	t := s.elementType(b)
	whole, _ := s.lookup(b.Name)
	place, _ := whole.(expr.Buffer)
	seed := sha256.Sum256(append(binary.LittleEndian.AppendUint64(nil, s.spec.Seed), b.Name...))
	params := s.spec.ParamNames()
	p := BufferPlan{
		Name: b.Name, Pos: b.Pos, Type: t, Len: place.Len, Role: b.Role,
		Seed:    binary.LittleEndian.Uint64(seed[:]),
		Fill:    s.fill(b, t),
		RTol:    s.amount(b.RTol, t.RTol),
		ATol:    s.amount(b.ATol, DefaultATol),
		Address: uint64(s.whole(b.Address, 0, 1, math.MaxInt64)), HoldsPointers: s.truth(b.HoldsPointers, false),
		Varies: slices.ContainsFunc(s.spec.dependencies(b.shape()...), func(name string) bool { return slices.Contains(params, name) }),
	}
	if v := s.spec.Variant; v != nil {
		isOwn := slices.ContainsFunc(v.Buffers, func(own Buffer) bool { return own.Name == b.Name })
		p.Varies = p.Varies || isOwn || slices.Contains(s.spec.dependencies(b.shape()...), s.spec.Selector)
	}
	p.File, p.ExpectFile = cmp.Or(b.Content, s.content(b.File, t)), cmp.Or(b.Answer, s.file(b.ExpectFile, t, datafile.InspectAnswer))
	var count int64
	p.Shape, count = s.bufferShape(b)
	if p.Shape != nil && count != p.Len {
		s.fail(b.Pos, "the shape of %s has %d elements, and its size is %d", b.Name, count, p.Len)
	}
	if b.Distribution == Twister {
		p.Seed = s.spec.Seed
	}
	p.Align = smallAlign
	if p.Bytes() >= pageAlign {
		p.Align = pageAlign
	}
	p.Align = s.whole(b.Align, p.Align, int64(t.Size), 1<<30)
	if p.Align&(p.Align-1) != 0 {
		s.fail(b.Align.Pos, "align is %d, and must be a power of two", p.Align)
	}
	for _, file := range []datafile.File{p.File, p.ExpectFile} {
		if file.Path != "" && file.Count != p.Len {
			s.fail(b.Pos, "%s holds %d elements, but %s has %d", file.Name(), file.Count, b.Name, p.Len)
		}
	}
	return p
}

func (s *scope) elementType(b Buffer) dtype.Type {
	name := s.text(b.Type)
	t, ok := dtype.Named(name)
	if !ok {
		s.fail(b.Type.Pos, "there is no type %q%s", name, suggest.Hint(name, dtype.Names()))
		return dtype.All[0]
	}
	return t
}

func (s *scope) bufferShape(b Buffer) (sizes []int64, count int64) {
	count = 1
	for _, e := range b.Shape {
		size := s.whole(e, 0, 0, maxLength/max(count, 1))
		sizes, count = append(sizes, size), count*size
	}
	return sizes, count
}

func (s *scope) length(b Buffer) int64 {
	switch {
	case b.Size.Given():
		return s.whole(b.Size, 0, 0, maxLength)
	case b.Shape != nil:
		_, count := s.bufferShape(b)
		return count
	case b.File.Given():
		return s.content(b.File, s.elementType(b)).Count
	}
	return s.file(b.ExpectFile, s.elementType(b), datafile.InspectAnswer).Count
}

// content is a buffer's file. Unlike an answer it is never rounded, even if another buffer has found it as its answer.
func (s *scope) content(name Template, t dtype.Type) datafile.File {
	file := s.file(name, t, datafile.Inspect)
	if file.Rounded != "" {
		s.fail(name.Pos, "%s: it holds %s, but the buffer is %s", file.Name(), file.Stored, t.Name)
	}
	return file
}

func (s *scope) file(name Template, t dtype.Type, inspect func(workspace.Workspace, string, dtype.Type) (datafile.File, error)) datafile.File {
	if !name.Given() {
		return datafile.File{}
	}
	path, member := datafile.Split(s.text(name))
	path = datafile.Join(s.spec.Resolve(path), member)
	file, known := s.spec.files[t.Name+" "+path]
	if !known {
		var err error
		if file, err = inspect(s.spec.Workspace, path, t); err != nil {
			s.fail(name.Pos, "%w", err)
			return file
		}
		s.spec.UseFile(path, t.Name, file)
	}
	return file
}

func (s *scope) fill(b Buffer, t dtype.Type) Fill {
	if b.Distribution == NoFill {
		return Fill{}
	}
	fail := func(format string, args ...any) Fill {
		s.fail(b.Fill.Pos, "fill: "+format, args...)
		return Fill{}
	}
	value := s.value(b.Fill)
	if b.Distribution == Constant {
		bits, err := t.Encode(value)
		if err != nil {
			return fail("%v", err)
		}
		return Fill{Constant, bits, 0}
	}
	pair := AsList(value)
	if len(pair) != 2 || !isPlain(pair[0]) || !isPlain(pair[1]) {
		return fail("a distribution takes two finite numbers")
	}
	if b.Distribution == Twister {
		return Fill{Twister, uint64(pair[0].(int64)), uint64(pair[1].(int64))}
	}
	if b.Distribution == Integers {
		low, lowOK := expr.Whole(pair[0])
		high, highOK := expr.Whole(pair[1])
		if !lowOK || !highOK || low.Cmp(high) >= 0 {
			return fail("integers(a, b) needs whole numbers with a < b; b itself is left out")
		}
		last := new(big.Int).Sub(high, big.NewInt(1))
		if err := fits(t, low, last); err != nil {
			return fail("%v", err)
		}
		if t.Class == dtype.Float && (!low.IsInt64() || !last.IsInt64()) {
			return fail("integers(a, b) of a float type must stay within 64 bits")
		}
		return Fill{Integers, low64(low), low64(new(big.Int).Sub(high, low))}
	}
	x, xOK := expr.Float(pair[0])
	y, yOK := expr.Float(pair[1])
	switch {
	case !xOK || !yOK:
		return fail("a distribution takes two numbers")
	case t.Class != dtype.Float:
		return fail("%s holds integers: use integers(a, b)", b.Name)
	case b.Distribution == Uniform && x > y:
		return fail("uniform(a, b) needs a <= b")
	case b.Distribution == Normal && y < 0:
		return fail("normal(mean, deviation) needs a deviation from 0 up")
	}
	if err := fits(t, x, y); err != nil {
		return fail("%v", err)
	}
	if b.Distribution == Uniform {
		y -= x
	}
	return Fill{b.Distribution, math.Float64bits(x), math.Float64bits(y)}
}

func fits(t dtype.Type, values ...expr.Value) error {
	for _, v := range values {
		if _, err := t.Encode(v); err != nil {
			return err
		}
	}
	return nil
}

func low64(n *big.Int) uint64 {
	return new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
}
