"""Decisions as plain functions of settings, state and a query: no clock, file or socket."""
