package cli

import (
	"context"
	"fmt"
	"sync"

	"kerf/internal/base/blame"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/tune"
	"kerf/internal/trial/executor"
)

// rigs are the cards that work beside a lab's own.
type rigs []*executor.Rig

// cards starts each device that --device names. The caller closes the others, after an error too.
func (c *console) cards(ctx context.Context, f trialFlags) (first *lab, others rigs, err error) {
	choices, err := executor.ParseChoices(f.device)
	if err != nil {
		return nil, nil, err
	}
	every := f.device == executor.AllCards
	if every {
		count, err := gpu.Count()
		if err != nil {
			return nil, nil, blame.Environment.Errorf("--device %s: %v", f.device, err)
		}
		for ordinal := range count {
			choices = append(choices, executor.Choice{Kind: device.KindCUDA, Ordinal: ordinal})
		}
	}
	f.device = choices[0].String()
	if first, err = c.labs.get(ctx, c, &f); err != nil {
		return nil, nil, err
	}
	for _, choice := range choices[1:] {
		r, err := executor.Start(ctx, choice, false)
		if err != nil {
			return nil, others, err
		}
		if r.Info.Name == first.Device.Name {
			others = append(others, r)
			continue
		}
		r.Close()
		unlike := fmt.Sprintf("%s is %s and %s is %s, and times from different models are never ranked together", choices[0], first.Device.Name, choice, r.Info.Name)
		if !every {
			return nil, others, blame.Input.Errorf("%s: tune on each model by itself", unlike)
		}
		c.note(unlike + ", so " + choice.String() + " is left out")
	}
	return first, others, nil
}

func (all rigs) cards() (cards []tune.Card) {
	for _, r := range all {
		cards = append(cards, tune.Card{UUID: r.Info.UUID, Rig: r})
	}
	return cards
}

func (all rigs) close() {
	var closing sync.WaitGroup
	for _, r := range all {
		closing.Go(r.Close)
	}
	closing.Wait()
}
