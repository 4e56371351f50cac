package main

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"go.uber.org/zap"

	"github.com/ebb/ebb/modules/config"
)

// API is the handler of the jobs address.
type API struct {
	http.ServeMux
	store    *Store
	spool    *Spool
	plugins  Plugins
	settings *config.Live[Settings]
	log      *zap.Logger
}

// NewAPI sets up the routes.
func NewAPI(store *Store, spool *Spool, plugins Plugins, settings *config.Live[Settings], log *zap.Logger) *API {
	api := &API{store: store, spool: spool, plugins: plugins, settings: settings, log: log}
	api.HandleFunc("POST /jobs/{plugin}", api.create)
	api.HandleFunc("GET /jobs/{id}", api.status)
	return api
}

func (api *API) create(w http.ResponseWriter, r *http.Request) {
	plugin, limit := r.PathValue("plugin"), api.settings.Get().MaxFileBytes
	if _, err := api.plugins.Find(plugin); err != nil {
		refuse(w, http.StatusNotFound, err)
		return
	}
	upload := newUpload(w, r, limit)
	job, err := api.spool.Receive(r.Context(), plugin, upload)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](upload.err); {
	case tooLarge:
		refuse(w, http.StatusRequestEntityTooLarge, fmt.Errorf("the file is larger than the limit of %d bytes", limit))
	case upload.err != nil:
		refuse(w, http.StatusBadRequest, upload.err)
	case err != nil:
		api.fail(w, err)
	default:
		w.Header().Set("Location", "/jobs/"+job.ID)
		answer(w, http.StatusAccepted, map[string]string{"id": job.ID})
	}
}

func (api *API) status(w http.ResponseWriter, r *http.Request) {
	switch status, err := api.store.Status(r.Context(), r.PathValue("id")); {
	case errors.Is(err, sql.ErrNoRows):
		refuse(w, http.StatusNotFound, errors.New("no job has that id"))
	case err != nil && r.Context().Err() != nil: // the client has left; storage has not failed
		refuse(w, http.StatusBadRequest, r.Context().Err())
	case err != nil:
		api.fail(w, err)
	default:
		answer(w, http.StatusOK, status)
	}
}

func (api *API) fail(w http.ResponseWriter, err error) {
	api.log.Error("request failed", zap.Error(err))
	refuse(w, http.StatusInternalServerError, errors.New("storage failed; the log says why"))
}

func refuse(w http.ResponseWriter, code int, err error) {
	answer(w, code, map[string]string{"error": err.Error()})
}

func answer[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // it fails only if the client has left
}
