\echo Use "ALTER EXTENSION dsqos UPDATE" to load this file. \quit

ALTER TABLE dsqos.query ADD COLUMN layout integer NOT NULL DEFAULT 1;
