package diagnose

import (
	"context"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kerf/internal/base/workspace"
	"kerf/internal/compile"
	"kerf/internal/device"
	"kerf/internal/engine/diagnose/recorded"
	"kerf/internal/engine/event"
	"kerf/internal/engine/experiment"
	"kerf/internal/result"
	"kerf/internal/spec/tomlspec"
	"kerf/internal/testkit/kerftest"
	"kerf/internal/trial/executor"
	"kerf/internal/trial/job"
)

func TestMain(m *testing.M) {
	compile.ServeIfWorker()
	executor.ServeIfWorker()
	kerftest.RunWithOwnCache(m)
}

const root = "../../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// start returns what diagnoses the problems of a spec on one device, until its visitor returns false.
func start(t *testing.T, kind string) func(t *testing.T, path string, visit func(*diagnosis) bool) {
	dev, pool := must(executor.Start(t.Context(), executor.Choice{Kind: kind}, executor.Options{})), new(compile.Pool)
	compiler := must(compile.New(workspace.Workspace{}, pool, kerftest.Toolkit(t), compile.TargetOf(dev.Info), time.Minute))
	t.Cleanup(func() {
		compiler.Close()
		pool.Close()
		dev.Close()
	})
	code := job.NewSources(compiler, job.NewToolbox(compiler))
	backend := experiment.Backend{Device: dev.Info, Executor: dev, Code: code}
	d := New(backend, code, time.Minute, nil)
	return func(t *testing.T, path string, visit func(*diagnosis) bool) {
		x := experiment.New(backend, experiment.Request{Spec: must(tomlspec.Parse(workspace.Workspace{}, path, string(must(os.ReadFile(path))))), Timeout: time.Minute}, event.Ignore)
		goOn := true
		must(0, x.EachProblem(t.Context(), "diagnose", func(ctx context.Context, pending *job.Pending) (*result.Result, error) {
			if !goOn {
				return nil, nil
			}
			s := &diagnosis{Experiment: x, Pending: pending, Diagnoser: d}
			if err := s.run(ctx); err != nil || s.result.Diagnosis == nil {
				t.Fatalf("%v: %+v", err, s.result)
			}
			goOn = visit(s)
			return nil, nil
		}))
	}
}

var recordTo = flag.String("record", "", "write the pairs' counts and times on the GPU to `FILE`, for the tests of package finding")

func TestRecordPairs(t *testing.T) {
	if *recordTo == "" {
		t.Skip("give -record")
	}
	diagnose, specs := start(t, device.KindCUDA), recorded.Specs{}
	for _, folder := range []string{"examples/diagnose", "bench/diagnose/pairs"} {
		for _, path := range must(filepath.Glob(filepath.Join(root, folder, "*.toml"))) {
			name := strings.TrimSuffix(filepath.Base(path), ".toml")
			diagnose(t, path, func(s *diagnosis) bool {
				subject := s.launches[0].subject()
				l := recorded.Launch{Head: subject.Head, Shape: subject.Shape, NeedsAllBlocks: subject.NeedsAllBlocks}
				l.Take(subject.Launch, subject.Code)
				specs[name] = append(specs[name], l)
				return true
			})
		}
	}
	must(0, specs.Save(*recordTo))
}
