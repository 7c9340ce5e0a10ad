/*
 * gather.c
 *		Collects the values that one batch brings to the distinct counts of a group.
 *
 * They are the state of an aggregate, so the statement yields each group once however many values
 * it has.  The state is never stored.  It is a run of GatheredValues; one that is passed by
 * reference has its bytes after it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "base/extension.h"
#include "rewrite/expression.h"
#include "view/aggregate.h"
#include "view/gather.h"

/* Above this, repeats are dropped before a state grows, since a join can yield any number. */
#define COMPACT_ABOVE_BYTES ((Size) 1024 * 1024)

/* An Agg node stops taking new groups at its own limit, but lets those that it has grow. */
#define MAX_EXCESS_MB 256

struct GatherType
{
	int16 length;
	bool by_value;
	bool own_code;
	Oid collation;
	FmgrInfo hash;
};

typedef struct State
{
	int32 varlena_header;
	int32 count;
	uint32 used; /* bytes of entries */
	uint32 last; /* where the last entry starts */
	char entries[FLEXIBLE_ARRAY_MEMBER];
} State;

bool
gather_is_own_code(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID || type == DATEOID ||
		   type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

GatherType *
gather_type(Oid type, Oid collation)
{
	GatherType *gathered = palloc0(sizeof(GatherType));
	TypeCacheEntry *entry = lookup_type_cache(getBaseType(type), TYPECACHE_HASH_PROC);

	if (!OidIsValid(entry->hash_proc))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("could not identify a hash function for type %s", format_type_be(type)));
	gathered->length = entry->typlen;
	gathered->by_value = entry->typbyval;
	gathered->own_code = gather_is_own_code(entry->type_id);
	gathered->collation = collation;
	fmgr_info(entry->hash_proc, &gathered->hash);
	return gathered;
}

/*
 * As in the counts themselves, the argument is evaluated only for a row that passes a FILTER.  Of
 * several FILTERs, a volatile one is left to the marks, since a second answer could differ.
 */
Aggref *
gather_call(const ViewShape *shape, int set)
{
	const ViewLayout *layout = &shape->layout;
	Expr *marks = NULL;
	List *filters = NIL;
	int64 unfiltered = 0;
	int bit = 0;

	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!column_counts_set(&layout->columns[i], set))
			continue;

		Expr *filter = layout->columns[i].aggregate->aggfilter;
		int64 mark = INT64CONST(1) << bit++;

		if (filter == NULL)
		{
			unfiltered |= mark;
			continue;
		}

		Expr *term = case_when(copyObjectImpl(filter), int8_constant(mark), int8_constant(0));

		marks = marks ? function_call(F_INT8OR, INT8OID, list_make2(marks, term)) : term;
		filters = lappend(filters, copyObjectImpl(filter));
	}
	if (bit == 1)
		marks = int8_constant(1);
	else if (marks == NULL)
		marks = int8_constant(unfiltered);
	else if (unfiltered != 0)
		marks = function_call(F_INT8OR, INT8OID, list_make2(marks, int8_constant(unfiltered)));

	Aggref *call =
		aggregate_call(extension_function("gather_values"), BYTEAOID,
					   list_make2(marks, copyObjectImpl(list_nth(shape->expressions, set))));

	call->inputcollid = layout->columns[set].value_collation;
	if (unfiltered == 0 && bit == 1)
		call->aggfilter = linitial(filters);
	else if (unfiltered == 0 && !contain_volatile_functions((Node *) filters))
		call->aggfilter = make_orclause(filters);
	return call;
}

static inline int64
code_of(GatherType *type, Datum value)
{
	if (!type->own_code)
		return DatumGetUInt32(FunctionCall1Coll(&type->hash, type->collation, value));
	if (type->length == sizeof(int64))
		return DatumGetInt64(value);
	return type->length == sizeof(int32) ? DatumGetInt32(value) : DatumGetInt16(value);
}

int64
gather_code(GatherType *type, Datum value)
{
	return code_of(type, value);
}

static inline Size
length_of(const GatherType *type, Datum value)
{
	return type->by_value ? 0 : datumGetSize(value, false, type->length);
}

static inline GatheredValue
entry_at(const GatherType *type, const State *state, Size offset)
{
	const GatheredValue *stored = (const GatheredValue *) (state->entries + offset);
	GatheredValue entry = *stored;

	if (!type->by_value)
		entry.value = PointerGetDatum(stored + 1);
	return entry;
}

static inline int
compare_values(const GatheredValue *a, const GatheredValue *b, const GatherType *type)
{
	if (a->code != b->code)
		return a->code < b->code ? -1 : 1;
	if (type->own_code)
		return 0;
	if (type->by_value)
		return (a->value > b->value) - (a->value < b->value);

	Size a_length = length_of(type, a->value);
	Size b_length = length_of(type, b->value);

	if (a_length != b_length)
		return a_length < b_length ? -1 : 1;
	return memcmp(DatumGetPointer(a->value), DatumGetPointer(b->value), a_length);
}

#define ST_SORT sort_values
#define ST_ELEMENT_TYPE GatheredValue
#define ST_COMPARE_ARG_TYPE const GatherType
#define ST_COMPARE(a, b, type) compare_values(a, b, type)
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static bool
is_empty(Datum state)
{
	return VARSIZE_ANY_EXHDR(DatumGetPointer(state)) == 0;
}

GatheredValue *
gather_read(const GatherType *type, Datum datum, int *count)
{
	*count = 0;
	if (is_empty(datum))
		return NULL;

	/* Inside a tuple, a bytea is aligned only for an int. */
	const State *state = (State *) (datum == MAXALIGN(datum) ? PG_DETOAST_DATUM(datum)
															 : PG_DETOAST_DATUM_COPY(datum));
	GatheredValue *values = palloc(sizeof(GatheredValue) * state->count);
	Size offset = 0;

	for (int i = 0; i < state->count; i++)
	{
		values[i] = entry_at(type, state, offset);
		offset += sizeof(GatheredValue) + MAXALIGN(length_of(type, values[i].value));
	}
	sort_values(values, state->count, type);
	for (int i = 0; i < state->count; i++)
		if (*count > 0 && compare_values(&values[*count - 1], &values[i], type) == 0)
			values[*count - 1].marks |= values[i].marks;
		else
			values[(*count)++] = values[i];
	return values;
}

static inline void
append(const GatherType *type, State *state, GatheredValue entry)
{
	GatheredValue *stored = (GatheredValue *) (state->entries + state->used);
	Size length = length_of(type, entry.value);

	*stored = entry;
	if (!type->by_value)
	{
		stored->value = (Datum) 0;
		memcpy(stored + 1, DatumGetPointer(entry.value), length);
	}
	state->count++;
	state->last = state->used;
	state->used += sizeof(GatheredValue) + MAXALIGN(length);
}

static State *
make_state(Size room)
{
	State *state = palloc0(offsetof(State, entries) + room);

	SET_VARSIZE(state, offsetof(State, entries) + room);
	return state;
}

/* The error makes the batch run in smaller parts. */
static State *
make_larger_state(Size room, MemoryContext states)
{
	if (MemoryContextMemAllocated(states, false) + room >
		get_hash_memory_limit() + (Size) MAX_EXCESS_MB * 1024 * 1024)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("too many values for count(DISTINCT) at once"),
			errdetail("They may take %d MB more than work_mem allows a hash table.", MAX_EXCESS_MB),
			errhint("Have each row of the stream yield fewer values."));
	return make_state(room);
}

static State *
enlarge(const GatherType *type, const State *old, Size more, MemoryContext states)
{
	State *state;

	if (old->used <= COMPACT_ABOVE_BYTES)
	{
		state = make_larger_state(2 * (old->used + more), states);
		memcpy(&state->count, &old->count,
			   offsetof(State, entries) - offsetof(State, count) + old->used);
		return state;
	}

	int count;
	GatheredValue *values = gather_read(type, PointerGetDatum(old), &count);

	for (int i = 0; i < count; i++)
		more += sizeof(GatheredValue) + MAXALIGN(length_of(type, values[i].value));
	state = make_larger_state(2 * more, states);
	for (int i = 0; i < count; i++)
		append(type, state, values[i]);
	return state;
}

Datum
gather_add(GatherType *type, Datum datum, uint64 marks, Datum value, MemoryContext states)
{
	State *state = (State *) DatumGetPointer(datum);

	if (marks == 0)
		return datum;
	if (type->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));

	GatheredValue entry = {code_of(type, value), marks, value};
	Size size = sizeof(GatheredValue) + MAXALIGN(length_of(type, value));

	if (is_empty(datum))
		state = make_state(2 * size);
	else
	{
		GatheredValue last = entry_at(type, state, state->last);

		if (compare_values(&last, &entry, type) == 0)
		{
			((GatheredValue *) (state->entries + state->last))->marks |= marks;
			return datum;
		}
		if (offsetof(State, entries) + state->used + size > VARSIZE(state))
			state = enlarge(type, state, size, states);
	}
	append(type, state, entry);
	return PointerGetDatum(state);
}
