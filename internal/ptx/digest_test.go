package ptx_test

import (
	"strings"
	"testing"

	"kerf/internal/ptx"
	"kerf/internal/testkit/kerftest"
)

const digested = `
__device__ float table[2] = {1, 2};
__device__ float* pointer = table;
__device__ float unrelated[4];
__device__ __noinline__ float scale(float x) { return 3 * x; }
/* before */
extern "C" __global__ void kernel(float* y, int n) {
  float own[8];
  for (int i = 0; i < n; i++) own[i % 8] = scale(y[i]) + pointer[i % 2];
  if (n < 0) printf("negative\n");
  y[0] = own[n % 8];
}
extern "C" __global__ void other(float* y) { y[0] = unrelated[1] + 5; }
`

func TestDigestCoversWhatAKernelReaches(t *testing.T) {
	digest := func(source string) string { return ptx.ReadDefinitions(kerftest.PTX(t, source)).Digest("kernel") }
	original := digest(digested)
	if original == "" {
		t.Fatal("the kernel has no digest")
	}
	const neighbour = "\n\nextern \"C\" __global__ void before(int* y) { int own[9]; while (*y) own[*y] = --*y; printf(\"%d\", own[y[1]]); }"
	for edit, matters := range map[[2]string]bool{
		{"3 * x", "4 * x"}: true, {"{1, 2}", "{1, 7}"}: true, {"negative", "positive"}: true, {"i < n", "i <= n"}: true,
		{"+ 5", "+ 6"}: false, {"unrelated[4]", "unrelated[9]"}: false, {"/* before */", neighbour}: false,
	} {
		if changed := digest(strings.Replace(digested, edit[0], edit[1], 1)) != original; changed != matters {
			t.Errorf("with %q in place of %q, the digest changed: %v", edit[1], edit[0], changed)
		}
	}
}

func TestTextThatIsNotPTXHasNoDigest(t *testing.T) {
	for _, text := range []string{"", "\x7fELF", ".entry kernel() {", "/*"} {
		if digest := ptx.ReadDefinitions([]byte(text)).Digest("kernel"); digest != "" {
			t.Errorf("%q has the digest %s", text, digest)
		}
	}
}
