package engine

import (
	"fmt"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/experiment"
	"kerf/internal/engine/tune"
	"kerf/internal/trial/executor"
)

// otherCards work beside a tuning's first card.
type otherCards []*executor.Executor

// openCards starts each device that the options name. The caller closes the others, after an error too.
func (c *command) openCards(in *input, o TrialOptions) (first experiment.Backend, others otherCards, err error) {
	choices, err := o.choices()
	if err != nil {
		return first, nil, err
	}
	every := o.Device == executor.AllCards
	if every {
		count, err := gpu.Count()
		if err != nil {
			return first, nil, blame.Environment.Errorf("--device %s: %w", o.Device, err)
		}
		for ordinal := range count {
			choices = append(choices, executor.Choice{Kind: device.KindCUDA, Ordinal: ordinal})
		}
	}
	o.Device = choices[0].String()
	if first, err = c.backendFor(in, o, executor.Options{}); err != nil {
		return first, nil, err
	}
	for _, choice := range choices[1:] {
		other, err := executor.Start(c.ctx, choice, executor.Options{})
		if err != nil {
			return first, others, err
		}
		if other.Info.Name == first.Device.Name {
			others = append(others, other)
			continue
		}
		other.Close()
		unlike := fmt.Sprintf("%s is %s and %s is %s, and times from different models are never ranked together", choices[0], first.Device.Name, choice, other.Info.Name)
		if !every {
			return first, others, blame.Input.Errorf("%s: tune on each model by itself", unlike)
		}
		c.note(unlike + ", so " + choice.String() + " is left out")
	}
	return first, others, nil
}

func (all otherCards) cards() (cards []tune.Card) {
	for _, e := range all {
		cards = append(cards, tune.Card{UUID: e.Info.UUID, Executor: e})
	}
	return cards
}

func (all otherCards) close() {
	var closing sync.WaitGroup
	for _, e := range all {
		closing.Go(e.Close)
	}
	closing.Wait()
}
