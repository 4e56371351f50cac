package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-co-op/gocron/v2"
)

// A Job says when a function runs. Exactly one of Cron and Every is set.
type Job struct {
	// Name appears in logs and errors. The default is the function's name.
	Name string

	// Cron is an expression of five fields, or six with seconds first, or a
	// descriptor such as "@daily". A prefix such as "TZ=Asia/Tokyo " overrides
	// the scheduler's time zone.
	Cron string

	// Every is the time from the application's start to the first run, and
	// from the beginning of each run to the next.
	Every time.Duration

	// Concurrency is how many runs may be in progress at once; a run that
	// falls due beyond that is skipped. The default, 1, means no overlap.
	Concurrency int

	// RunOnClose runs the job one last time as the application closes or stops,
	// after the servers have drained and any run in progress has finished, but
	// before pools have drained: a final flush belongs in a component's Close.
	// It does not apply if the application failed to start.
	RunOnClose bool
}

// maxConcurrency is the most workers that a pool may have.
const maxConcurrency = 1 << 20

// A timetable is a Job's times in gocron's terms.
type timetable struct {
	definition gocron.JobDefinition
	location   *time.Location
}

// timetable checks the job. Its times are in location unless it names another zone.
func (j Job) timetable(location *time.Location) (times timetable, err error) {
	switch {
	case (j.Cron == "") == (j.Every == 0):
		err = errors.New("set exactly one of Cron and Every")
	case j.Concurrency < 0:
		err = fmt.Errorf("a Concurrency of %d is negative", j.Concurrency)
	case j.Concurrency > maxConcurrency:
		err = fmt.Errorf("a Concurrency of %d is above the most, %d", j.Concurrency, maxConcurrency)
	case j.Cron != "":
		if times, err = parseCron(strings.TrimSpace(j.Cron), location); err != nil {
			err = fmt.Errorf("bad cron expression %q: %w", j.Cron, err)
		}
	case j.Every < time.Millisecond:
		err = fmt.Errorf("an interval of %v is below the least, 1ms; is a unit missing?", j.Every)
	default:
		times = timetable{gocron.DurationJob(j.Every), location}
	}
	if err != nil {
		return timetable{}, fmt.Errorf("schedule: job %s: %w", j.Name, err)
	}
	return times, nil
}

var zonePrefix = regexp.MustCompile(`^(?:CRON_)?TZ=(\S*)\s*`)

// parseCron takes the zone off itself. Left to gocron, a job whose zone is not
// its scheduler's runs twice on the night the clocks go back.
func parseCron(expression string, location *time.Location) (_ timetable, err error) {
	if prefix := zonePrefix.FindStringSubmatch(expression); prefix != nil {
		expression = expression[len(prefix[0]):]
		if location, err = time.LoadLocation(prefix[1]); err != nil {
			return timetable{}, err
		}
	}
	if zonePrefix.MatchString(expression) {
		return timetable{}, errors.New("it has two time zones")
	}
	switch err := gocron.NewDefaultCron(true).IsValid(expression, location, time.Now()); {
	case errors.Is(err, gocron.ErrCronJobInvalid):
		return timetable{}, errors.New("that time never comes")
	case err != nil:
		return timetable{}, errors.New(strings.TrimPrefix(err.Error(), gocron.ErrCronJobParse.Error()+"\n"))
	}
	return timetable{gocron.CronJob(expression, true), location}, nil
}
