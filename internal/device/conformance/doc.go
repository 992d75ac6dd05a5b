// Package conformance is a suite of tests that compares the emulator with a real GPU.
//
// With KERF_TEST_GPU=1 each case runs on both devices, which must agree bit for
// bit, and -update stores a digest of each of the GPU's outputs in testdata.
// Without a GPU, the emulator must reproduce those digests.
package conformance
