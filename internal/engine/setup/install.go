// Package setup finds out what a machine has, and installs the compilers that it lacks.
package setup

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"kerf/internal/base/blame"
	"kerf/internal/base/workspace"
	"kerf/internal/compile/toolkit"
	"kerf/internal/device"
	"kerf/internal/device/gpu"
	"kerf/internal/engine/event"
)

// NeedOf says which toolkits suit a device. Any suits the emulator.
func NeedOf(info device.Info) (need toolkit.Need) {
	if info.Kind == device.KindCUDA {
		need.CC, need.DriverMajor = info.CC, info.DriverMajor()
	}
	return need
}

// Installer installs into its Workspace's data folder.
type Installer struct {
	Workspace workspace.Workspace
	Listen    event.Listener
}

// Write passes an installer's output on.
func (in Installer) Write(text []byte) (int, error) {
	in.Listen(event.Log{Text: string(text)})
	return len(text), nil
}

func (in Installer) say(format string, args ...any) {
	in.Listen(event.Installed{Text: fmt.Sprintf(format, args...)})
}

// Parts says what to install beside a toolkit.
type Parts struct {
	NVCC, Tile, SASS bool
	Libraries        []string
	// Major is the toolkit's release, or 0 for any that suits this machine.
	Major int
}

// Install makes sure of a toolkit, and of the parts. force installs what was asked for even if it is found.
func (in Installer) Install(ctx context.Context, parts Parts, force bool) error {
	for _, name := range parts.Libraries {
		if known := toolkit.LibraryNames(); !slices.Contains(known, name) {
			return blame.Input.Errorf("--with takes %s, not %q", strings.Join(known, ", "), name)
		}
	}
	if parts.Major != 0 && parts.Major != 12 && parts.Major != 13 {
		return blame.Input.Errorf("--cuda takes 12 or 13, not %d", parts.Major)
	}
	// This goes first, since it is a whole toolkit and has an nvcc.
	if parts.Tile {
		if err := in.installTile(ctx, force); err != nil {
			return err
		}
	}
	kit, err := in.installToolkit(ctx, parts.Major, force && !parts.Tile && !parts.NVCC && !parts.SASS && parts.Libraries == nil)
	if err != nil {
		return err
	}
	for _, name := range parts.Libraries {
		if err := in.installLibrary(ctx, kit, name, force); err != nil {
			return err
		}
	}
	if parts.SASS {
		if err := in.installNVDisasm(ctx, force); err != nil {
			return err
		}
	}
	if !parts.NVCC {
		return nil
	}
	if err := in.installNVCC(ctx, kit, force); err != nil {
		return err
	}
	// Whole programs need these, and kernels do not.
	for _, name := range []string{"cupti", "profiler"} {
		if err := in.installLibrary(ctx, kit, name, false); err != nil && ctx.Err() == nil {
			in.Listen(event.Note{Text: err.Error() + "; nvcc works, but some whole programs will not"})
		}
	}
	return ctx.Err()
}

func (in Installer) installLibrary(ctx context.Context, kit *toolkit.Toolkit, name string, force bool) error {
	if dir := kit.LibraryDir(name); dir != "" && !force {
		in.say("%s is in %s: nothing to install", name, dir)
		return nil
	}
	dir, err := kit.InstallLibrary(ctx, name, &in)
	if err == nil {
		in.say("installed %s in %s", name, dir)
	}
	return err
}

func (in Installer) installToolkit(ctx context.Context, major int, force bool) (*toolkit.Toolkit, error) {
	info, _ := gpu.Describe(0) // without a card, any release suits
	need := NeedOf(info)
	if major != 0 {
		need = toolkit.Need{Major: major} // it may be for another machine's card
	}
	found, _ := toolkit.Find(in.Workspace, need)
	if found != nil && !force && (found.Missing() == nil || found.Origin == "CUDA_HOME") {
		in.say("CUDA %s is in %s (%s): nothing to install", found.Version(), found.Root, found.Origin)
		for _, part := range found.Missing() {
			in.Listen(event.Note{Text: "it lacks " + part + "; without CUDA_HOME, `kerf setup` installs a whole toolkit"})
		}
		return found, nil
	}
	if found != nil && !force {
		need.Major = found.Major // as the environment's other libraries are
	}
	kit, err := toolkit.Install(ctx, in.Workspace, need, &in)
	if err == nil {
		in.say("installed CUDA %s in %s", kit.Version(), kit.Root)
	} else if found != nil && !force && ctx.Err() == nil {
		in.Listen(event.Note{Text: fmt.Sprintf("%v; kerf will use CUDA %s in %s, which lacks %s", err, found.Version(), found.Root, strings.Join(found.Missing(), " and "))})
		return found, nil
	}
	return kit, err
}

func (in Installer) installNVCC(ctx context.Context, kit *toolkit.Toolkit, force bool) (err error) {
	path := kit.NVCC()
	if path != "" && !force {
		in.say("nvcc is %s: nothing to install", path)
	} else if path, err = kit.InstallNVCC(ctx, &in); err != nil {
		return err
	} else {
		in.say("installed nvcc as %s", path)
	}
	return toolkit.TryNVCC(ctx, in.Workspace, path)
}

func (in Installer) installNVDisasm(ctx context.Context, force bool) error {
	path, err := toolkit.FindNVDisasm(in.Workspace)
	if err == nil && !force {
		in.say("nvdisasm is %s: nothing to install", path)
		return nil
	}
	path, err = toolkit.InstallNVDisasm(ctx, in.Workspace, &in)
	if err == nil {
		in.say("installed nvdisasm as %s", path)
	}
	return err
}

func (in Installer) installTile(ctx context.Context, force bool) error {
	kit, err := toolkit.FindTile(in.Workspace)
	if err == nil && !force {
		in.say("CUDA %s in %s (%s) compiles Tile kernels: nothing to install", kit.Version(), kit.Root, kit.Origin)
	} else if kit, err = toolkit.InstallTile(ctx, in.Workspace, &in); err != nil {
		return err
	} else {
		in.say("installed CUDA %s, for Tile kernels, in %s", kit.Version(), kit.Root)
	}
	if nvcc := kit.OwnNVCC(); nvcc != "" {
		if err := toolkit.TryNVCC(ctx, in.Workspace, nvcc); err != nil {
			in.Listen(event.Note{Text: "only --backend nvrtc will work: " + err.Error()})
		}
	}
	return nil
}
