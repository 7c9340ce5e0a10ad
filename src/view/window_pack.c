/*
 * window_pack.c
 *		Several rows of one group in a window of rows, stored as one.
 *
 * The stored row has the states of all those rows together, and that is all that a reader uses.
 * Its slice is the first position.  PACK_COLUMN has the inputs, from which the states are made
 * again when the window's edge falls among them; it is null if there is only one row.
 *
 * A pack is the number of inputs, and then for each row
 *
 *		how far its position is past that of the row before, or past the slice
 *		for each input, a byte that says if it is there, and then its value, in network byte order
 *
 * Counts and distances take seven bits a byte.  The inputs are in the order of their states in the
 * table, which alter_query() and a restore preserve; a state that was added later has none.
 */
#include "postgres.h"

#include <math.h>

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "libpq/pqformat.h"
#include "parser/parse_relation.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "exec/initial_state.h"
#include "view/combiner.h"
#include "view/window_pack.h"

/* Leaves room for keys and states below the size from which a row is compressed. */
#define PACK_BYTES 1500
#define FIRST_PACK_BYTES 64

/* No sum of a pack's floats or of their squares can then overflow, whichever rows are left. */
#define LARGEST_PACKED_FLOAT 1e30

typedef struct PackInput
{
	int column;   /* an index into the layout's columns */
	int position; /* of its state in a row */
	Oid type;     /* VOIDOID for count(), which only needs to know that there is a value */
	int length;   /* in a pack; -1 for numeric */
	Combiner *combiner;
	NullableDatum initial;
} PackInput;

struct PackFormat
{
	const Results *results;
	int position; /* of PACK_COLUMN */
	int ninputs;
	PackInput *inputs;
};

typedef struct PackReader
{
	const PackFormat *format;
	const uint8 *at;
	const uint8 *end;
} PackReader;

static void
report_damage(const PackFormat *format)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
			errmsg("the stored window of view \"%s\" is damaged", format->results->def->name),
			errhint("Start the view afresh with dsqos.alter_query(name, results => 'reset')."));
}

/* As PackInput has it, or InvalidOid. */
static Oid
input_type(const Aggref *aggregate)
{
	/* These all skip nulls, and the state of one row shows its input as much as a pack does. */
	static const char *const names[] = {"sum",      "avg",     "min",        "max",
										"variance", "var_pop", "var_samp",   "stddev",
										"bool_and", "bool_or", "stddev_pop", "stddev_samp",
										"every",    "bit_and", "bit_or",     "bit_xor"};
	static const Oid types[] = {BOOLOID,   INT2OID,      INT4OID,       INT8OID,
								FLOAT4OID, FLOAT8OID,    NUMERICOID,    DATEOID,
								TIMEOID,   TIMESTAMPOID, TIMESTAMPTZOID};

	if (aggregate->aggfnoid == F_COUNT_ || aggregate->aggfnoid == F_COUNT_ANY)
		return VOIDOID;
	if (aggregate->aggfnoid >= FirstGenbkiObjectId || list_length(aggregate->aggargtypes) != 1)
		return InvalidOid;

	const char *name = get_func_name(aggregate->aggfnoid);
	bool known = false;

	for (size_t i = 0; i < lengthof(names); i++)
		known |= strcmp(name, names[i]) == 0;
	for (size_t i = 0; known && i < lengthof(types); i++)
		if (types[i] == linitial_oid(aggregate->aggargtypes))
			return types[i];
	return InvalidOid;
}

bool
pack_takes_aggregate(const Aggref *aggregate)
{
	return OidIsValid(input_type(aggregate));
}

int
pack_column(const Results *results)
{
	int attribute = attnameAttNum(results->table, PACK_COLUMN, false);

	return attribute > 0 && attnumTypeId(results->table, attribute) == BYTEAOID ? attribute - 1
																				: -1;
}

static int
input_length(Oid type)
{
	return type == VOIDOID ? 0 : get_typlen(type);
}

static void
prepare_input(PackInput *input, const ViewColumn *state)
{
	input->length = input_length(input->type);
	input->combiner = combiner_create_for_rows(state->aggregate, true);
	input->initial = initial_state(state->aggregate, state->type);
}

static int
compare_positions(const void *a, const void *b)
{
	return ((const PackInput *) a)->position - ((const PackInput *) b)->position;
}

PackFormat *
pack_format_create(const Results *results)
{
	const ViewLayout *layout = results->layout;
	PackFormat *format = palloc0(sizeof(PackFormat));
	int nstates = 0;

	format->results = results;
	format->position = pack_column(results);
	if (format->position < 0)
		report_damage(format);
	format->inputs = palloc(sizeof(PackInput) * layout->ncolumns);
	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role == COLUMN_STATE)
			format->inputs[nstates++] =
				(PackInput){.column = i,
							.position = results->columns[i],
							.type = input_type(layout->columns[i].aggregate)};
	qsort(format->inputs, nstates, sizeof(PackInput), compare_positions);

	/* Once a view has gained an aggregate that packs do not take, it only trims its old ones. */
	for (PackInput *input = format->inputs; format->ninputs < nstates && OidIsValid(input->type);
		 input++, format->ninputs++)
		prepare_input(input, &layout->columns[input->column]);
	return format;
}

static inline uint8 *
extend(StringInfo bytes, int length)
{
	if (bytes->len + length >= bytes->maxlen)
		enlargeStringInfo(bytes, length);
	bytes->len += length;
	return (uint8 *) bytes->data + bytes->len - length;
}

static inline void
write_number(StringInfo bytes, uint64 number)
{
	for (; number >= 0x80; number >>= 7)
		*extend(bytes, 1) = (uint8) (number | 0x80);
	*extend(bytes, 1) = (uint8) number;
}

static inline void
write_value(StringInfo bytes, const PackInput *input, Datum value)
{
	if (input->length == sizeof(int64))
	{
		uint64 bits = pg_hton64(DatumGetInt64(value));

		memcpy(extend(bytes, sizeof(bits)), &bits, sizeof(bits));
	}
	else if (input->length >= 0)
		for (int i = input->length - 1; i >= 0; i--)
			*extend(bytes, 1) = (uint8) (DatumGetUInt32(value) >> (i * BITS_PER_BYTE));
	else
	{
		bytea *sent = DatumGetByteaPP(DirectFunctionCall1(numeric_send, value));
		int length = (int) VARSIZE_ANY_EXHDR(sent);

		write_number(bytes, length);
		memcpy(extend(bytes, length), VARDATA_ANY(sent), length);
	}
}

/* The pack starts with room for its length as a bytea. */
static void
start_bytes(StringInfo bytes, int ninputs, MemoryContext context)
{
	if (bytes->data == NULL)
	{
		bytes->data = MemoryContextAlloc(context, FIRST_PACK_BYTES);
		bytes->maxlen = FIRST_PACK_BYTES;
	}
	bytes->len = VARHDRSZ;
	write_number(bytes, ninputs);
}

static bool
could_overflow(const PackFormat *format, const TupleTableSlot *row)
{
	for (const PackInput *input = format->inputs; input < format->inputs + format->ninputs; input++)
	{
		NullableDatum value = row_get(row, input->column);

		if (value.isnull || (input->type != FLOAT8OID && input->type != FLOAT4OID))
			continue;

		double size = fabs(input->type == FLOAT8OID ? DatumGetFloat8(value.value)
													: (double) DatumGetFloat4(value.value));

		if (size > LARGEST_PACKED_FLOAT && !isinf(size))
			return true;
	}
	return false;
}

bool
pack_add(const PackFormat *format, Pack *pack, int64 position, const TupleTableSlot *input,
		 MemoryContext context)
{
	bool alone = could_overflow(format, input);

	if (pack->nrows == 0)
	{
		start_bytes(&pack->bytes, format->ninputs, context);
		pack->first = pack->last = position;
	}
	else if (pack->full || alone || position < pack->last)
		return false;

	write_number(&pack->bytes, position - pack->last);
	for (int i = 0; i < format->ninputs; i++)
	{
		NullableDatum value = row_get(input, format->inputs[i].column);

		*extend(&pack->bytes, 1) = !value.isnull;
		if (!value.isnull)
			write_value(&pack->bytes, &format->inputs[i], value.value);
	}
	pack->last = position;
	pack->nrows++;
	pack->full = alone || pack->bytes.len >= PACK_BYTES;
	return true;
}

static inline const uint8 *
take(PackReader *reader, int64 length)
{
	if (length > reader->end - reader->at)
		report_damage(reader->format);
	reader->at += length;
	return reader->at - length;
}

static inline uint32
read_number(PackReader *reader)
{
	uint32 number = 0;

	for (int shift = 0; shift < 32; shift += 7)
	{
		uint8 byte = *take(reader, 1);

		number |= (uint32) (byte & 0x7F) << shift;
		if (byte < 0x80)
			return number;
	}
	report_damage(reader->format);
	pg_unreachable();
}

/* Passes over a value, and returns its bytes, which end at reader->at; or NULL if it is null. */
static inline const uint8 *
take_value(PackReader *reader, const PackInput *input)
{
	if (*take(reader, 1) == 0)
		return NULL;
	return take(reader, input->length >= 0 ? (int64) input->length : (int64) read_number(reader));
}

static inline Datum
decode_value(const PackInput *input, const uint8 *at, const uint8 *end)
{
	uint64 bits = 0;

	if (input->length == sizeof(int64))
	{
		memcpy(&bits, at, sizeof(bits));
		return Int64GetDatum((int64) pg_ntoh64(bits));
	}
	if (input->length < 0)
	{
		StringInfoData sent = {.data = unconstify(char *, (const char *) at),
							   .len = (int) (end - at)};

		return DirectFunctionCall3(numeric_recv, PointerGetDatum(&sent),
								   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
	}
	while (at < end)
		bits = bits << BITS_PER_BYTE | *at++;
	return input->length == sizeof(int16) ? Int16GetDatum((int16) bits)
										  : Int32GetDatum((int32) bits);
}

/* Returns the number of inputs. */
static int
start_reading(PackReader *reader, const PackFormat *format, const bytea *pack)
{
	const uint8 *bytes = (const uint8 *) VARDATA_ANY(pack);

	*reader = (PackReader){format, bytes, bytes + VARSIZE_ANY_EXHDR(pack)};

	uint32 ninputs = read_number(reader);

	if (ninputs > (uint32) format->ninputs)
		report_damage(format);
	return (int) ninputs;
}

/* Gives row the pack, the states of its inputs, and the slice. */
static void
put_pack(const PackFormat *format, StringInfo bytes, int64 first, TupleTableSlot *row)
{
	PackReader reader;
	int nrows = 0;

	SET_VARSIZE(bytes->data, bytes->len);

	int ninputs = start_reading(&reader, format, (bytea *) bytes->data);
	Combined *sums = palloc0(sizeof(Combined) * ninputs);

	for (; reader.at < reader.end; nrows++)
	{
		read_number(&reader);
		for (int i = 0; i < ninputs; i++)
		{
			const PackInput *input = &format->inputs[i];
			const uint8 *at = take_value(&reader, input);

			if (at != NULL)
				combiner_advance(input->combiner, &sums[i],
								 &(NullableDatum){.value = decode_value(input, at, reader.at)},
								 CurrentMemoryContext);
		}
	}
	for (int i = 0; i < ninputs; i++)
	{
		const PackInput *input = &format->inputs[i];

		row_put(row, input->position,
				sums[i].started ? combiner_store(input->combiner, &sums[i]) : input->initial);
	}
	row_put(row, format->results->slice, (NullableDatum){.value = Int64GetDatum(first)});
	row_put(row, format->position, (NullableDatum){PointerGetDatum(bytes->data), nrows == 1});
}

void
pack_finish(const PackFormat *format, Pack *pack, TupleTableSlot *row)
{
	Assert(pack->nrows > 0);
	put_pack(format, &pack->bytes, pack->first, row);
	pack->nrows = 0;
}

bool
pack_trim(const PackFormat *format, TupleTableSlot *row, int64 through)
{
	PackReader reader;
	int64 position = DatumGetInt64(row->tts_values[format->results->slice]);
	int ninputs =
		start_reading(&reader, format, DatumGetByteaPP(row->tts_values[format->position]));

	while (reader.at < reader.end)
	{
		position += read_number(&reader);
		if (position > through)
		{
			StringInfoData rest = {0};

			start_bytes(&rest, ninputs, CurrentMemoryContext);
			write_number(&rest, 0);
			appendBinaryStringInfo(&rest, (const char *) reader.at, (int) (reader.end - reader.at));
			put_pack(format, &rest, position, row);
			return true;
		}
		for (int i = 0; i < ninputs; i++)
			take_value(&reader, &format->inputs[i]);
	}
	return false;
}

Datum
pack_narrow(const PackFormat *format, Datum pack, const int *heirs)
{
	PackReader reader;
	StringInfoData narrow = {0};
	int ninputs = start_reading(&reader, format, DatumGetByteaPP(pack));
	int nkept = 0;

	for (int i = 0; i < ninputs; i++)
		nkept += heirs[format->inputs[i].column] >= 0;
	start_bytes(&narrow, nkept, CurrentMemoryContext);
	while (reader.at < reader.end)
	{
		write_number(&narrow, read_number(&reader));
		for (int i = 0; i < ninputs; i++)
		{
			const uint8 *start = reader.at;

			take_value(&reader, &format->inputs[i]);
			if (heirs[format->inputs[i].column] >= 0)
				appendBinaryStringInfo(&narrow, (const char *) start, (int) (reader.at - start));
		}
	}
	SET_VARSIZE(narrow.data, narrow.len);
	return PointerGetDatum(narrow.data);
}

typedef struct PackConverter
{
	Converter base;
	Results results; /* closed; format needs only its def */
	PackFormat *format;
	PackInput *inputs; /* the new ones, of which only the type and length are set */
	const Converter **values;
} PackConverter;

static NullableDatum
convert_pack(const Converter *self, NullableDatum pack)
{
	const PackConverter *converter = (const PackConverter *) self;
	PackReader reader;
	StringInfoData bytes = {0};

	if (pack.isnull)
		return pack;

	int ninputs = start_reading(&reader, converter->format, DatumGetByteaPP(pack.value));

	start_bytes(&bytes, ninputs, CurrentMemoryContext);
	while (reader.at < reader.end)
	{
		write_number(&bytes, read_number(&reader));
		for (int i = 0; i < ninputs; i++)
		{
			const PackInput *input = &converter->format->inputs[i];
			const uint8 *at = take_value(&reader, input);

			*extend(&bytes, 1) = at != NULL;
			if (at == NULL)
				continue;

			NullableDatum value = {.value = decode_value(input, at, reader.at)};

			write_value(&bytes, &converter->inputs[i],
						convert_value(converter->values[i], value).value);
		}
	}
	SET_VARSIZE(bytes.data, bytes.len);
	return (NullableDatum){.value = PointerGetDatum(bytes.data)};
}

const Converter *
pack_converter(const QueryDef *def, const ViewLayout *old, const ViewLayout *new)
{
	Results *results = results_open(def, old);
	PackConverter *converter = palloc0(sizeof(PackConverter));
	bool needed = false;

	if (results == NULL)
		return refusing_converter("an index on its results is missing");
	*converter = (PackConverter){{convert_pack},
								 {.def = def},
								 pack_format_create(results),
								 palloc0(sizeof(PackInput) * old->ncolumns),
								 palloc0(sizeof(Converter *) * old->ncolumns)};
	converter->format->results = &converter->results;
	results_close(results);
	for (int i = 0; i < converter->format->ninputs; i++)
	{
		const PackInput *from = &converter->format->inputs[i];
		PackInput *to = &converter->inputs[i];

		to->type = input_type(new->columns[from->column].aggregate);
		if (!OidIsValid(to->type))
			return refusing_converter("the rows of its window cannot be converted");
		to->length = input_length(to->type);
		converter->values[i] = value_converter(from->type, -1, to->type, -1);
		needed |= from->type != to->type;
	}
	return needed ? &converter->base : NULL;
}
