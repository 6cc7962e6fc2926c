import javax.security.auth.callback.*;
import org.apache.kafka.common.security.oauthbearer.OAuthBearerExtensionsValidatorCallback;
import org.apache.kafka.common.security.oauthbearer.internals.unsecured.OAuthBearerUnsecuredValidatorCallbackHandler;

/** Takes unsigned tokens, but only with the SASL extension logicalCluster=lkc-1. */
public class LogicalClusterValidator extends OAuthBearerUnsecuredValidatorCallbackHandler {
  @Override
  public void handle(Callback[] callbacks) throws UnsupportedCallbackException {
    if (callbacks[0] instanceof OAuthBearerExtensionsValidatorCallback login
        && !"lkc-1".equals(login.inputExtensions().map().get("logicalCluster"))) {
      login.error("logicalCluster", "is not this cluster");
    } else {
      super.handle(callbacks);
    }
  }
}
