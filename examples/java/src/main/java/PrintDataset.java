import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.Location;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Prints a dataset as JSON lines, with Arrow's stock Flight client. In this folder:
 *
 * <pre>
 * mvn -q compile
 * java --add-opens=java.base/java.nio=ALL-UNNAMED -cp 'target/classes:target/dependency/*' \
 *     PrintDataset grpc+tcp://127.0.0.1:8815 demo
 * </pre>
 */
public class PrintDataset {
  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    try (BufferAllocator allocator = new RootAllocator();
        FlightClient client = FlightClient.builder(allocator, new Location(args[0])).build()) {
      FlightInfo info = client.getInfo(FlightDescriptor.path(args[1]));
      // There is one endpoint, unless a request asks for more.
      try (FlightStream stream = client.getStream(info.getEndpoints().get(0).getTicket())) {
        VectorSchemaRoot batch = stream.getRoot();
        while (stream.next()) {
          for (int i = 0; i < batch.getRowCount(); i++) {
            Map<String, Object> row = new LinkedHashMap<>();
            for (FieldVector column : batch.getFieldVectors()) {
              row.put(column.getName(), column.getObject(i));
            }
            System.out.writeBytes(json.writeValueAsBytes(row));
            System.out.println();
          }
        }
      }
    }
  }
}
