package cubin

import (
	"bytes"
	"debug/elf"
)

// Architecture is the compute capability that an image was assembled for.
func Architecture(image []byte) (cc int, isCubin bool) {
	const flagsAt, secondLayout = 48, 8 // the version of the ABI from which the number is the flags' second byte
	if !bytes.HasPrefix(image, []byte(elf.ELFMAG)) || len(image) < flagsAt+4 {
		return 0, false
	} else if image[elf.EI_ABIVERSION] >= secondLayout {
		return int(image[flagsAt+1]), true
	}
	return int(image[flagsAt]), true
}

// RunsOn reports whether code for one compute capability loads on a card of another. A Jetson shares its code with no other card.
func RunsOn(code, card int) bool {
	isJetson := func(cc int) bool { return cc == 72 || cc == 87 || cc == 101 }
	return code == card || code/10 == card/10 && code < card && !isJetson(code) && !isJetson(card)
}
