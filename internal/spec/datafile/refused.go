package datafile

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

const pyTorch = "a PyTorch file"

// unreadFormats hold arrays among other things, so that taking one as raw numbers would be a mistake.
var unreadFormats = map[string]string{
	".pt": pyTorch, ".pth": pyTorch, ".ckpt": "a checkpoint",
	".pkl": "a Python pickle", ".pickle": "a Python pickle", ".joblib": "a Python pickle",
	".h5": "an HDF5 file", ".hdf5": "an HDF5 file", ".keras": "a Keras model", ".mat": "a MATLAB file",
	".onnx": "an ONNX model", ".gguf": "a GGUF model", ".tflite": "a TensorFlow Lite model",
}

func unread(format string) error {
	return fmt.Errorf("it is %s, which kerf does not read: save the array as .safetensors, .npz or .npy", format)
}

// isTorch knows what torch.save writes, now and before release 1.6, under any name such as pytorch_model.bin.
func isTorch(start []byte, file *io.SectionReader) bool {
	if !bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		return bytes.HasPrefix(start, []byte("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19"))
	}
	archive, err := zip.NewReader(file, file.Size())
	return err == nil && slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return strings.HasSuffix(entry.Name, "/data.pkl") })
}

// explainMissing has a better error than err for a name such as "model.pt:weight".
func explainMissing(name string, err error) error {
	path, _, _ := strings.Cut(name, ":")
	if format := unreadFormats[strings.ToLower(filepath.Ext(path))]; format != "" {
		return fmt.Errorf("%s: %w", path, unread(format))
	}
	return err
}
