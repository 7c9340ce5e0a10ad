
-- Detaching a stream

CREATE FUNCTION dsqos.detach_stream(stream regclass, cascade boolean = false)
RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'dsqos_detach_stream';
COMMENT ON FUNCTION dsqos.detach_stream IS 'Makes a stream a plain table again, with its waiting rows.';
