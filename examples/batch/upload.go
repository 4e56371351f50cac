package main

import (
	"errors"
	"io"
	"mime/multipart"
	"net/http"
)

// formAllowance is room for a form's boundaries and other fields.
const formAllowance = 64 << 10

// An upload reads the file of a request: its body, or the one file of a form.
// It keeps its error, to tell the client's faults from the disk's.
type upload struct {
	file io.Reader
	form *multipart.Reader // nil for a plain body
	err  error
}

func newUpload(w http.ResponseWriter, r *http.Request, limit int64) *upload {
	if r.ContentLength-formAllowance > limit {
		return &upload{err: &http.MaxBytesError{Limit: limit}}
	}
	r.Body = http.MaxBytesReader(w, r.Body, max(limit, limit+formAllowance))
	u, file := &upload{}, r.Body
	if u.form, _ = r.MultipartReader(); u.form != nil {
		if file, u.err = nextFile(u.form); errors.Is(u.err, io.EOF) {
			u.err = errors.New("the form has no file")
		}
	}
	u.file = http.MaxBytesReader(w, file, limit)
	return u
}

func (u *upload) Read(p []byte) (int, error) {
	if u.err != nil {
		return 0, u.err
	}
	n, err := u.file.Read(p)
	if errors.Is(err, io.EOF) && u.form != nil {
		if _, err = nextFile(u.form); err == nil {
			err = errors.New("the form has several files; send one at a time")
		}
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF means that the form was cut short
		u.err = err
	}
	return n, err
}

func nextFile(form *multipart.Reader) (*multipart.Part, error) {
	for {
		if part, err := form.NextPart(); err != nil || part.FileName() != "" {
			return part, err
		}
	}
}
