package recording

import (
	"cmp"
	"encoding/json"
	"errors"

	"kerf/internal/result"
)

// kttResult is a configuration in KTT's own JSON output.
type kttResult struct {
	Configuration []struct {
		Name  string
		Value json.RawMessage
	}
	Status        string
	TotalDuration *float64
}

var kttFailures = map[string]result.Status{"CompilationFailed": result.CompileError, "ValidationFailed": result.Wrong}

func (e *kttResult) result(r *reader) (found *result.Result, err error) {
	switch {
	case e.Status == "" || e.Status == "Ok" && e.TotalDuration == nil:
		return nil, errors.New("it needs a Status and a TotalDuration")
	case e.Status == "Ok":
		found, err = timed(*e.TotalDuration, cmp.Or(r.timeUnit, "ms"), 1)
	default:
		found = failed(cmp.Or(kttFailures[e.Status], result.LaunchError), e.Status)
	}
	for _, param := range e.Configuration {
		if err == nil {
			found.Params, err = bind(found.Params, param.Name, param.Value)
		}
	}
	return found, err
}
