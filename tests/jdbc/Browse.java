import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Does what an SQL tool does on each JDBC URL given, and prints a line for each step. */
public class Browse {
  public static void main(String[] urls) throws Exception {
    for (String url : urls) {
      System.out.println("connect");
      try (Connection connection = DriverManager.getConnection(url)) {
        query(connection);
        browse(connection.getMetaData());
      } catch (SQLException e) {
        System.out.println("failed: " + e.getMessage().replace('\n', ' '));
      }
    }
    System.exit(0); // a connection that failed can leave threads running
  }

  static void query(Connection connection) throws SQLException {
    for (String sql : List.of("SELECT 1", "SELECT count(*) FROM events WHERE id > 1", "SELECT * FROM events")) {
      print("query", connection.createStatement().executeQuery(sql));
    }
    try (PreparedStatement statement =
        connection.prepareStatement("SELECT user.name AS name FROM events WHERE id >= ? AND user.name LIKE ?")) {
      for (long id = 1; id <= 2; id++) {
        statement.setLong(1, id);
        statement.setString(2, "%a%");
        print("prepared", statement.executeQuery());
      }
    }
    try (ResultSet rows = connection.createStatement().executeQuery("SELECT * FROM sparse LIMIT 3000")) {
      int values = 0;
      while (rows.next()) {
        for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
          values += rows.getObject(i) == null ? 0 : 1;
        }
      }
      System.out.println("sparse: " + values);
    }
    try {
      connection.createStatement().executeQuery("SELECT id FROM events GROUP BY id");
    } catch (SQLException e) {
      System.out.println("grouping: " + e.getMessage().contains("DuckDB"));
    }
  }

  static void browse(DatabaseMetaData catalog) throws Exception {
    System.out.println("product: " + catalog.getDatabaseProductName());
    print("tables", catalog.getTables(null, null, "%", null), "TABLE_NAME", "TABLE_TYPE");
    print("columns", catalog.getColumns(null, null, "events", "%"), "COLUMN_NAME", "TYPE_NAME");
    print("keys", catalog.getPrimaryKeys(null, null, "events"));
    // Tools ask for all sorts of facts when they connect.
    for (Method fact : DatabaseMetaData.class.getMethods()) {
      if (fact.getParameterCount() == 0) {
        try {
          if (fact.invoke(catalog) instanceof ResultSet rows) {
            rows.close();
          }
        } catch (ReflectiveOperationException e) {
          if (!(e.getCause() instanceof UnsupportedOperationException)) { // the driver's own answer
            System.out.println(fact.getName() + ": " + e.getCause());
          }
        }
      }
    }
  }

  static void print(String step, ResultSet rows, String... columns) throws SQLException {
    try (rows) {
      List<List<String>> table = new ArrayList<>();
      while (rows.next()) {
        List<String> row = new ArrayList<>();
        for (String column : columns) {
          row.add(rows.getString(column));
        }
        for (int i = 1; columns.length == 0 && i <= rows.getMetaData().getColumnCount(); i++) {
          row.add(String.valueOf(rows.getObject(i)));
        }
        table.add(row);
      }
      System.out.println(step + ": " + table);
    }
  }
}
