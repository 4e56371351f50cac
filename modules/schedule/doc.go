// Package schedule runs cron and interval jobs inside an application's life cycle.
//
// [Add] registers a method of a component as a job. No job runs before the
// application has started, none begins once it is closing, and one that is
// running finishes before the components it uses are closed. Times come from
// go-co-op/gocron.
package schedule
