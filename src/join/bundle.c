/*
 * bundle.c
 *		Stores several rows of a window as one row of its table.
 *
 * Members are kept in arrays of their own types, so that a dump carries them like any other value.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/datum.h"

#include "join/bundle.h"
#include "join/window_columns.h"
#include "rewrite/expression.h"

#define POSITION (WINDOW_POSITION_ATTNO - 1)

List *
bundle_rules_to_list(BundleRules rules)
{
	return list_make2(makeInteger(rules.order), int8_constant(rules.span));
}

BundleRules
bundle_rules_from_list(const List *list)
{
	return (BundleRules){.order = intVal(linitial(list)),
						 .span = DatumGetInt64(lsecond_node(Const, list)->constvalue)};
}

uint32
bundle_greatest_columns(int order)
{
	return 1U << POSITION | 1U << (WINDOW_ARRIVAL_ATTNO - 1) | 1U << order;
}

bool
bundle_values_equal(NullableDatum one, NullableDatum other, Form_pg_attribute column)
{
	if (one.isnull || other.isnull)
		return one.isnull == other.isnull;

	/* A wide value is not decompressed to be compared with itself. */
	return one.value == other.value ||
		   (!column->attbyval && datum_image_eq(one.value, other.value, false, column->attlen));
}

static int
read_array(Datum stored, Form_pg_attribute column, BundleColumn *values)
{
	int count;

	deconstruct_array(DatumGetArrayTypePCopy(stored), column->atttypid, column->attlen,
					  column->attbyval, column->attalign, &values->values, &values->nulls, &count);
	return count;
}

Bundle *
bundle_read(TupleTableSlot *stored, uint32 wanted)
{
	int width = bundle_width(stored->tts_tupleDescriptor);
	Bundle *bundle = palloc(offsetof(Bundle, columns) + width * sizeof(BundleColumn));

	slot_getallattrs(stored);
	wanted |= 1U << POSITION;
	bundle->count = 1;
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(stored->tts_tupleDescriptor, i);
		BundleColumn *values = &bundle->columns[i];

		*values = (BundleColumn){.shared.isnull = true};
		if ((wanted & 1U << i) == 0)
			continue;
		if (!stored->tts_isnull[width + i])
		{
			int count = read_array(stored->tts_values[width + i], column, values);

			if (i == POSITION)
				bundle->count = count;
			if (count != bundle->count)
				ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
						errmsg("a row of a join's window has %d positions but %d values",
							   bundle->count, count));
		}
		else if (!stored->tts_isnull[i])
			values->shared = (NullableDatum){
				.value = datumCopy(stored->tts_values[i], column->attbyval, column->attlen)};
	}
	return bundle;
}

void
bundle_store_member(const Bundle *bundle, int member, TupleTableSlot *row)
{
	int width = bundle_width(row->tts_tupleDescriptor);

	ExecClearTuple(row);
	for (int i = 0; i < width; i++)
	{
		NullableDatum value = bundle_value(bundle, member, i);

		row->tts_values[i] = value.value;
		row->tts_isnull[i] = value.isnull;
		row->tts_isnull[width + i] = true;
	}
	ExecStoreVirtualTuple(row);
}

static Datum
form_array(NullableDatum *const *members, int count, int index, Form_pg_attribute column)
{
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	int lower_bound = 1;

	for (int i = 0; i < count; i++)
	{
		values[i] = members[i][index].value;
		nulls[i] = members[i][index].isnull;
	}
	return PointerGetDatum(construct_md_array(values, nulls, 1, &count, &lower_bound,
											  column->atttypid, column->attlen, column->attbyval,
											  column->attalign));
}

/* An erasure asks of a column only whether it is NULL throughout. */
static NullableDatum
first_not_null(NullableDatum *const *members, int count, int index)
{
	int i = 0;

	while (i < count - 1 && members[i][index].isnull)
		i++;
	return members[i][index];
}

void
bundle_form(NullableDatum *const *members, int count, uint32 preset, TupleTableSlot *row)
{
	int width = bundle_width(row->tts_tupleDescriptor);

	Assert(count > 0 && TTS_EMPTY(row));
	for (int i = 0; i < width; i++)
	{
		Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);
		NullableDatum own = preset & 1U << i ? (NullableDatum){.value = row->tts_values[i]}
											 : first_not_null(members, count, i);
		bool shared = i != POSITION || count == 1;

		for (int member = 0; shared && member < count; member++)
			shared = bundle_values_equal(own, members[member][i], column);
		row->tts_values[i] = own.value;
		row->tts_isnull[i] = own.isnull;
		row->tts_values[width + i] = shared ? 0 : form_array(members, count, i, column);
		row->tts_isnull[width + i] = shared;
	}
	ExecStoreVirtualTuple(row);
}
