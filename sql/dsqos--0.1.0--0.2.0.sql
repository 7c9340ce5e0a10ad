\echo Use "ALTER EXTENSION dsqos UPDATE" to load this file. \quit
