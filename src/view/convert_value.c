/*
 * convert_value.c
 *		Gives a stored value another type, or raises an error if that would change it.
 *
 * A value is cast, cast back, and compared with what it was.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "view/convert_value.h"

typedef struct CastConverter
{
	Converter base;
	TypeCacheEntry *from;
	char *to_name;
	ExprState *there;
	ExprState *back;
	ExprContext *context;
} CastConverter;

typedef struct RowConverter
{
	Converter base;
	TupleDesc from;
	TupleDesc to;
	const Converter **fields;
} RowConverter;

typedef struct RefusingConverter
{
	Converter base;
	const char *message;
} RefusingConverter;

/* The widest type of those that are akin to it. */
static Oid
family_of(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return NUMERICOID;
		case FLOAT4OID:
			return FLOAT8OID;
		case VARCHAROID:
			return TEXTOID;
		default:
			return type;
	}
}

bool
types_are_akin(Oid from, Oid to)
{
	if (type_is_array(from) && type_is_array(to))
		return family_of(get_element_type(from)) == family_of(get_element_type(to));
	return family_of(from) == family_of(to);
}

bool
types_hash_alike(Oid from, Oid to)
{
	if (type_is_array(from) && type_is_array(to))
		return types_hash_alike(get_element_type(from), get_element_type(to));
	return lookup_type_cache(from, TYPECACHE_HASH_OPFAMILY)->hash_opf ==
		   lookup_type_cache(to, TYPECACHE_HASH_OPFAMILY)->hash_opf;
}

static NullableDatum
refuse(const Converter *self, NullableDatum value)
{
	if (!value.isnull)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s", ((const RefusingConverter *) self)->message));
	return value;
}

const Converter *
refusing_converter(const char *message)
{
	RefusingConverter *converter = palloc(sizeof(RefusingConverter));

	*converter = (RefusingConverter){{refuse}, message};
	return &converter->base;
}

/* Over a CaseTestExpr; NULL if there is no such cast. */
static Expr *
plan_cast(Oid from, int32 from_typmod, Oid to, int32 to_typmod)
{
	CaseTestExpr *value = makeNode(CaseTestExpr);

	value->typeId = from;
	value->typeMod = from_typmod;
	value->collation = get_typcollation(from);

	Node *cast = coerce_to_target_type(NULL, (Node *) value, from, to, to_typmod,
									   COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

	return cast ? expression_planner((Expr *) cast) : NULL;
}

static Datum
run_cast(ExprState *cast, ExprContext *context, Datum value)
{
	bool null;

	context->caseValue_datum = value;
	context->caseValue_isNull = false;
	return ExecEvalExpr(cast, context, &null);
}

/* The error does not show the value, which the table's owner may have no right to read. */
static NullableDatum
cast_exactly(const Converter *self, NullableDatum old)
{
	const CastConverter *cast = (const CastConverter *) self;

	if (old.isnull)
		return old;

	Datum result = run_cast(cast->there, cast->context, old.value);

	if (!DatumGetBool(FunctionCall2Coll(&cast->from->eq_opr_finfo, cast->from->typcollation,
										old.value, run_cast(cast->back, cast->context, result))))
		ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
				errmsg("a stored value would change as type %s", cast->to_name));
	return (NullableDatum){.value = result};
}

const Converter *
value_converter(Oid from, int32 from_typmod, Oid to, int32 to_typmod)
{
	if (from == to && (from_typmod == to_typmod || to_typmod < 0))
		return NULL;

	TypeCacheEntry *type = lookup_type_cache(from, TYPECACHE_EQ_OPR_FINFO);
	char *to_name = format_type_with_typemod(to, to_typmod);
	Expr *there = plan_cast(from, from_typmod, to, to_typmod);
	Expr *back = plan_cast(to, to_typmod, from, -1);
	Expr *relabelled = there;

	if (there == NULL || back == NULL || !OidIsValid(type->eq_opr) ||
		TypeCategory(from) != TypeCategory(to))
		return refusing_converter(
			psprintf("a stored value of type %s cannot become %s", format_type_be(from), to_name));
	while (IsA(relabelled, RelabelType))
		relabelled = ((RelabelType *) relabelled)->arg;
	if (IsA(relabelled, CaseTestExpr))
		return NULL;

	CastConverter *cast = palloc(sizeof(CastConverter));

	*cast = (CastConverter){{cast_exactly},
							type,
							to_name,
							ExecInitExpr(there, NULL),
							ExecInitExpr(back, NULL),
							CreateStandaloneExprContext()};
	return &cast->base;
}

static NullableDatum
convert_row(const Converter *self, NullableDatum old)
{
	if (old.isnull)
		return old;

	const RowConverter *row = (const RowConverter *) self;
	HeapTupleHeader header = DatumGetHeapTupleHeader(old.value);
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(header), .t_data = header};
	Datum *values = palloc(sizeof(Datum) * row->from->natts);
	bool *nulls = palloc(row->from->natts);

	heap_deform_tuple(&tuple, row->from, values, nulls);
	for (int i = 0; i < row->to->natts; i++)
		values[i] = convert_value(row->fields[i], (NullableDatum){values[i], nulls[i]}).value;
	return (NullableDatum){.value = HeapTupleGetDatum(heap_form_tuple(row->to, values, nulls))};
}

const Converter *
row_converter(TupleDesc from, TupleDesc to)
{
	RowConverter *row = palloc(sizeof(RowConverter));
	bool needed = from->natts > to->natts;

	Assert(from->natts >= to->natts);
	*row = (RowConverter){{convert_row}, from, to, palloc(sizeof(Converter *) * from->natts)};
	for (int i = 0; i < to->natts; i++)
	{
		row->fields[i] =
			value_converter(TupleDescAttr(from, i)->atttypid, TupleDescAttr(from, i)->atttypmod,
							TupleDescAttr(to, i)->atttypid, TupleDescAttr(to, i)->atttypmod);
		needed |= row->fields[i] != NULL;
	}
	return needed ? &row->base : NULL;
}
