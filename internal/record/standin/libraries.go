package standin

import "strings"

// libraryFunctions make, set up and destroy the handles of NVIDIA's libraries. Many programs have one that they never use.
func libraryFunctions() map[string]function {
	all := map[string]function{}
	for name := range strings.FieldsSeq("cublasCreate cublasLtCreate cudnnCreate cusparseCreate cusolverDnCreate curandCreateGenerator") {
		all[name] = newHandle
	}
	for name := range strings.FieldsSeq(`cublasDestroy cublasLtDestroy cudnnDestroy cusparseDestroy cusolverDnDestroy curandDestroyGenerator
		cublasSetStream cublasSetMathMode cublasSetPointerMode cublasSetAtomicsMode cublasSetWorkspace cudnnSetStream cusparseSetStream
		cusolverDnSetStream curandSetStream curandSetPseudoRandomGeneratorSeed`) {
		all[name] = succeed
	}
	return all
}
