package flightsvc

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/internal/limits"
)

// registerFacts answers all that JDBC's DatabaseMetaData asks: it fails on a missing fact.
func (s *sqlServer) registerFacts(version string) {
	s.Alloc = memory.DefaultAllocator
	s.facts = map[flightsql.SqlInfo]any{
		flightsql.SqlInfoFlightSqlServerName:           "flightd",
		flightsql.SqlInfoFlightSqlServerVersion:        cmp.Or(version, "unknown"),
		flightsql.SqlInfoFlightSqlServerArrowVersion:   arrow.PkgVersion,
		flightsql.SqlInfoFlightSqlServerSql:            true,
		flightsql.SqlInfoFlightSqlServerBulkIngestion:  true,
		flightsql.SqlInfoAllTablesAreASelectable:       true,
		flightsql.SqlInfoSupportsColumnAliasing:        true,
		flightsql.SqlInfoSupportsLikeEscapeClause:      true,
		flightsql.SqlInfoSupportsNonNullableColumns:    true,
		flightsql.SqlInfoNullPlusNullIsNull:            true,
		flightsql.SqlInfoSupportsTableCorrelationNames: true,

		flightsql.SqlInfoIdentifierQuoteChar: `"`,
		flightsql.SqlInfoSearchStringEscape:  `\`,
		flightsql.SqlInfoExtraNameChars:      "",
		flightsql.SqlInfoSchemaTerm:          "schema",
		flightsql.SqlInfoCatalogTerm:         "catalog",
		flightsql.SqlInfoProcedureTerm:       "procedure",
		flightsql.SqlInfoKeywords:            []string{"ILIKE", "LIMIT"},
		flightsql.SqlInfoSupportsConvert:     map[int32][]int32{},

		flightsql.SqlInfoMaxTablesInSelect:       int64(1),
		flightsql.SqlInfoMaxTableNameLen:         int64(128),
		flightsql.SqlInfoMaxStatementLen:         int64(limits.RequestBytes),
		flightsql.SqlInfoMaxRowSize:              int64(limits.RowBytes),
		flightsql.SqlInfoSupportedResultSetTypes: int32(1 << pb.SqlSupportedResultSetType_SQL_RESULT_SET_TYPE_FORWARD_ONLY),
	}
	orElse(s.facts, false,
		flightsql.SqlInfoFlightSqlServerReadOnly, flightsql.SqlInfoFlightSqlServerSubstrait, flightsql.SqlInfoFlightSqlServerCancel,
		flightsql.SqlInfoFlightSqlServerIngestTransactionsSupported, flightsql.SqlInfoDDLCatalog, flightsql.SqlInfoDDLSchema,
		flightsql.SqlInfoDDLTable, flightsql.SqlInfoSupportsDifferentTableCorrelationNames, flightsql.SqlInfoSupportsExpressionsInOrderBy,
		flightsql.SqlInfoSupportsOrderByUnrelated, flightsql.SqlInfoSupportsIntegrityEnhancementFacility, flightsql.SqlInfoCatalogAtStart,
		flightsql.SqlInfoSelectForUpdateSupported, flightsql.SqlInfoStoredProceduresSupported, flightsql.SqlInfoCorrelatedSubqueriesSupported,
		flightsql.SqlInfoMaxRowSizeIncludesBlobs, flightsql.SqlInfoTransactionsSupported, flightsql.SqlInfoDataDefinitionCausesTransactionCommit,
		flightsql.SqlInfoDataDefinitionsInTransactionsIgnored, flightsql.SqlInfoBatchUpdatesSupported, flightsql.SqlInfoSavePointsSupported,
		flightsql.SqlInfoNamedParametersSupported, flightsql.SqlInfoLocatorsUpdateCopy, flightsql.SqlInfoStoredFunctionsUsingCallSyntaxSupported)
	orElse(s.facts, []string{},
		flightsql.SqlInfoNumericFunctions, flightsql.SqlInfoStringFunctions, flightsql.SqlInfoSystemFunctions, flightsql.SqlInfoDateTimeFunctions)
	// As a set of features zero is none, and as a limit it is no limit.
	orElse(s.facts, int32(0),
		flightsql.SqlInfoFlightSqlServerTransaction, flightsql.SqlInfoSupportedGroupBy, flightsql.SqlInfoSupportedGrammar,
		flightsql.SqlInfo(pb.SqlInfo_SQL_ANSI92_SUPPORTED_LEVEL), flightsql.SqlInfoOuterJoinsSupportLevel, flightsql.SqlInfoSchemasSupportedActions,
		flightsql.SqlInfoCatalogsSupportedActions, flightsql.SqlInfoSupportedPositionedCommands, flightsql.SqlInfoSupportedSubqueries,
		flightsql.SqlInfoSupportedUnions, flightsql.SqlInfoSupportedTransactionsIsolationlevels)
	for limit := flightsql.SqlInfoMaxBinaryLiteralLen; limit <= flightsql.SqlInfoDefaultTransactionIsolation; limit++ {
		orElse(s.facts, int64(0), limit)
	}
	for id, value := range s.facts {
		_ = s.RegisterSqlInfo(id, value) // it refuses only values of other types
	}
}

// orElse gives a value to those of the facts that have none.
func orElse(facts map[flightsql.SqlInfo]any, value any, ids ...flightsql.SqlInfo) {
	for _, id := range ids {
		if facts[id] == nil {
			facts[id] = value
		}
	}
}

// DoGetSqlInfo leaves out the facts that it does not know, where arrow-go would fail.
func (s *sqlServer) DoGetSqlInfo(ctx context.Context, c flightsql.GetSqlInfo) (*arrow.Schema, chunks, error) {
	known := new(pb.CommandGetSqlInfo)
	for _, id := range slices.Sorted(maps.Keys(s.facts)) {
		if len(c.GetInfo()) == 0 || slices.Contains(c.GetInfo(), uint32(id)) {
			known.Info = append(known.Info, uint32(id))
		}
	}
	if len(known.Info) == 0 {
		return table(schema_ref.SqlInfo)
	}
	return s.BaseServer.DoGetSqlInfo(ctx, known)
}

// DoGetXdbcTypeInfo lists the types that inference gives to single values.
func (s *sqlServer) DoGetXdbcTypeInfo(_ context.Context, c flightsql.GetXdbcTypeInfo) (*arrow.Schema, chunks, error) {
	var rows []row
	for _, t := range []struct {
		name string
		code pb.XdbcDataType
	}{
		{"bool", pb.XdbcDataType_XDBC_BIT},
		{"int64", pb.XdbcDataType_XDBC_BIGINT},
		{"decimal128", pb.XdbcDataType_XDBC_DECIMAL},
		{"double", pb.XdbcDataType_XDBC_DOUBLE},
		{"string", pb.XdbcDataType_XDBC_VARCHAR},
		{"date32", pb.XdbcDataType_XDBC_DATE},
		{"timestamp", pb.XdbcDataType_XDBC_TIMESTAMP},
	} {
		if c.GetDataType() == nil || *c.GetDataType() == int32(t.code) {
			rows = append(rows, row{
				"type_name": t.name, "data_type": t.code, "sql_data_type": t.code, "nullable": pb.Nullable_NULLABILITY_NULLABLE,
				"case_sensitive": t.name == "string", "searchable": pb.Searchable_SEARCHABLE_FULL, "fixed_prec_scale": t.name == "decimal128",
			})
		}
	}
	return table(schema_ref.XdbcTypeInfo, rows...)
}
