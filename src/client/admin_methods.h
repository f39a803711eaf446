// The methods of kriger.v1.Admin, as in methods.h.

#ifndef KRIGER_CLIENT_ADMIN_METHODS_H_
#define KRIGER_CLIENT_ADMIN_METHODS_H_

#include "client/methods.h"
#include "kriger/v1/admin.pb.h"

namespace kriger::client {

inline constexpr Method<v1::CreateTokenRequest, v1::CreateTokenResponse>
    kCreateToken{"/kriger.v1.Admin/CreateToken"};
inline constexpr Method<v1::ListTokensRequest, v1::ListTokensResponse>
    kListTokens{"/kriger.v1.Admin/ListTokens"};
inline constexpr Method<v1::RevokeTokenRequest, Empty> kRevokeToken{
    "/kriger.v1.Admin/RevokeToken"};
inline constexpr StreamMethod<v1::ExportStudyRequest, v1::ExportStudyResponse>
    kExportStudy{"/kriger.v1.Admin/ExportStudy"};
inline constexpr Method<v1::ImportStudyRequest, v1::ImportStudyResponse>
    kImportStudy{"/kriger.v1.Admin/ImportStudy"};
inline constexpr Method<v1::BackUpRequest, v1::BackUpResponse> kBackUp{
    "/kriger.v1.Admin/BackUp"};
inline constexpr Method<v1::PruneTrialsRequest, v1::PruneTrialsResponse>
    kPruneTrials{"/kriger.v1.Admin/PruneTrials"};

}  // namespace kriger::client

#endif  // KRIGER_CLIENT_ADMIN_METHODS_H_
